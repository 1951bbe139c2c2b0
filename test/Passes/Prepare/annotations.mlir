// Layouts that are written in the IR keep their meaning through pre-processing.
// RUN: kerf-opt %s --split-input-file --verify-diagnostics --kerf-preprocess | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-SAME: tensor<2x3x4xf32> {dist.layout = #dist.layout<[tp, _, _]>
// CHECK-NEXT: kerf.elementwise exp %arg0 {dist.layout = #dist.layout<[_, _, tp]>}
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<1x6x4xf32> {dist.layout = #dist.layout<[_, tp, _]>}) -> tensor<2x12xf32> {
    %e = kerf.elementwise exp %x {dist.layout = #dist.layout<[_, _, tp]>} : tensor<1x6x4xf32>
    %y = kerf.reshape %e : (tensor<1x6x4xf32>) -> tensor<2x12xf32>
    return %y : tensor<2x12xf32>
  }
}

// -----

// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.einsum "ij,kj->jik" %arg0, %arg0 {dist.layout = #dist.layout<[_, tp, _]>}
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x6xf32>) -> tensor<6x4x4xf32> {
    %e = kerf.einsum "ij,kj->ikj" %x, %x {dist.layout = #dist.layout<[tp, _, _]>}
        : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x4x6xf32>
    %t = kerf.transpose %e order [2, 0, 1] : (tensor<4x4x6xf32>) -> tensor<6x4x4xf32>
    return %t : tensor<6x4x4xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(
      %a: tensor<4x4xf32> {kerf.param = "a", kerf.storage = "0", dist.layout = #dist.layout<[tp, _]>},
      // expected-error @+2 {{'a' and 'b' are tied, but have different layouts}}
      // expected-note @+1 {{they are one tensor}}
      %b: tensor<4x4xf32> {kerf.param = "b", kerf.storage = "0", dist.layout = #dist.layout<[_, tp]>})
      -> tensor<4x4xf32> {
    return %b : tensor<4x4xf32>
  }
}

// -----

func.func @main() -> tensor<100xi64> {
  %positions = kerf.iota dim 0 : tensor<100xi64>
  // expected-error @+2 {{the model looks up the indices 0 to 99 in a table that takes 0 to 63}}
  // expected-note @+1 {{the sequence is longer than the model allows}}
  %safe = kerf.check_index %positions from 0 to 64 : tensor<100xi64>
  return %safe : tensor<100xi64>
}
