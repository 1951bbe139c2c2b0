// RUN: kerf-opt %s --kerf-split-microbatches=count=3 | FileCheck %s

// CHECK:      #dist.mesh<microbatch = 3, dp = 2>
// CHECK:      %[[SHARE:.+]] = kerf.fence %arg0 {dist.layout = #dist.layout<[dp * microbatch, _]>}
// CHECK-NEXT: kerf.einsum "bd,fd->bf" %[[SHARE]], %arg1
module attributes {dist.mesh = #dist.mesh<dp = 2>} {
  func.func @main(%x: tensor<12x8xf32> {kerf.input = "x", dist.layout = #dist.layout<[dp, _]>},
                  %table: tensor<4x8xf32> {kerf.input = "table"}) -> tensor<12x4xf32> {
    %y = kerf.einsum "bd,fd->bf" %x, %table : (tensor<12x8xf32>, tensor<4x8xf32>) -> tensor<12x4xf32>
    return %y : tensor<12x4xf32>
  }
}
