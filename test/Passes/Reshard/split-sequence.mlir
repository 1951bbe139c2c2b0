// RUN: kerf-opt %s --kerf-propagate --kerf-split-sequence | FileCheck %s

// Only the row-split layer's result gets tp, and on the sequence although the batch is longer.
// CHECK: kerf.einsum "bsd,fd->bsf" {{.*}} {dist.layout = #dist.layout<[_, _, tp]>}
// CHECK: kerf.einsum "bsf,df->bsd" {{.*}} {dist.confine = #dist<axes[tp]>, dist.layout = #dist.layout<[_, tp, _]>}
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8x4x16xf32> {kerf.input = "x"},
                  %up: tensor<32x16xf32> {kerf.param = "up", dist.layout = #dist.layout<[tp, _]>},
                  %down: tensor<16x32xf32> {kerf.param = "down"}) -> tensor<8x4x16xf32> {
    %h = kerf.einsum "bsd,fd->bsf" %x, %up : (tensor<8x4x16xf32>, tensor<32x16xf32>) -> tensor<8x4x32xf32>
    %y = kerf.einsum "bsf,df->bsd" %h, %down : (tensor<8x4x32xf32>, tensor<16x32xf32>) -> tensor<8x4x16xf32>
    return %y : tensor<8x4x16xf32>
  }
}
