// RUN: kerf-opt %s --split-input-file --kerf-seed-layouts=mesh=dp=2 | FileCheck %s

// dp splits the batch of the inputs, and neither a weight nor an input with another leading size.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4x8xf32> {dist.layout = #dist.layout<[dp, _]>, dist.seed = #dist.seed<axis "dp">}
// CHECK-SAME: %arg1: tensor<8xf32>, %arg2: tensor<4x8xf32> {kerf.param = "w"})
func.func @main(%x: tensor<4x8xf32>,
                %positions: tensor<8xf32>,
                %w: tensor<4x8xf32> {kerf.param = "w"}) -> tensor<4x8xf32> {
  return %x : tensor<4x8xf32>
}

// -----

// A layout that is written in the IR stands.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4x8xf32> {dist.layout = #dist.layout<[_, dp]>})
module attributes {dist.mesh = #dist.mesh<dp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, dp]>}) -> tensor<4x8xf32> {
    return %x : tensor<4x8xf32>
  }
}
