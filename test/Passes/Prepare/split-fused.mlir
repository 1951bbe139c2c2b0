// RUN: kerf-opt %s --split-input-file --kerf-split-fused | FileCheck %s

// A fused weight and its bias become one argument for each slice.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<4x2xf32> {kerf.param = "w", {{[^>]*}} start = [0, 0]
// CHECK-SAME: %arg2: tensor<4x6xf32> {kerf.param = "w", {{[^>]*}} start = [0, 2]
// CHECK-SAME: %arg3: tensor<2xf32> {kerf.param = "b", {{[^>]*}} start = [0]
// CHECK-SAME: %arg4: tensor<6xf32> {kerf.param = "b", {{[^>]*}} start = [2]
// CHECK-NEXT: %[[P:.+]] = kerf.einsum "d,df->f" %arg0, %arg1
// CHECK-NEXT: %[[Q:.+]] = kerf.elementwise add %[[P]], %arg3
// CHECK-NEXT: %[[R:.+]] = kerf.einsum "d,df->f" %arg0, %arg2
// CHECK-NEXT: %[[K:.+]] = kerf.elementwise add %[[R]], %arg4
// CHECK-NEXT: return %[[Q]], %[[K]]
func.func @main(%x: tensor<4xf32>,
                %w: tensor<4x8xf32> {kerf.param = "w"},
                %b: tensor<8xf32> {kerf.param = "b"}) -> (tensor<2xf32>, tensor<6xf32>) {
  %p = kerf.einsum "d,df->f" %x, %w : (tensor<4xf32>, tensor<4x8xf32>) -> tensor<8xf32>
  %y = kerf.elementwise add %p, %b : tensor<8xf32>
  %q = kerf.slice %y dim 0 from 0 : (tensor<8xf32>) -> tensor<2xf32>
  %k = kerf.slice %y dim 0 from 2 : (tensor<8xf32>) -> tensor<6xf32>
  return %q, %k : tensor<2xf32>, tensor<6xf32>
}

// -----

// Slices that overlap do not split the weight.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<4x8xf32> {kerf.param = "w"})
// CHECK-NEXT: kerf.einsum
// CHECK-NEXT: kerf.slice
// CHECK-NEXT: kerf.slice
func.func @main(%x: tensor<4xf32>,
                %w: tensor<4x8xf32> {kerf.param = "w"}) -> (tensor<4xf32>, tensor<6xf32>) {
  %y = kerf.einsum "d,df->f" %x, %w : (tensor<4xf32>, tensor<4x8xf32>) -> tensor<8xf32>
  %q = kerf.slice %y dim 0 from 0 : (tensor<8xf32>) -> tensor<4xf32>
  %k = kerf.slice %y dim 0 from 2 : (tensor<8xf32>) -> tensor<6xf32>
  return %q, %k : tensor<4xf32>, tensor<6xf32>
}

// -----

// Nor does a product that is also used whole.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<4x8xf32> {kerf.param = "w"})
// CHECK-NEXT: kerf.einsum
// CHECK-NEXT: kerf.slice
// CHECK-NEXT: kerf.slice
func.func @main(%x: tensor<4xf32>,
                %w: tensor<4x8xf32> {kerf.param = "w"})
    -> (tensor<4xf32>, tensor<4xf32>, tensor<8xf32>) {
  %y = kerf.einsum "d,df->f" %x, %w : (tensor<4xf32>, tensor<4x8xf32>) -> tensor<8xf32>
  %q = kerf.slice %y dim 0 from 0 : (tensor<8xf32>) -> tensor<4xf32>
  %k = kerf.slice %y dim 0 from 4 : (tensor<8xf32>) -> tensor<4xf32>
  return %q, %k, %y : tensor<4xf32>, tensor<4xf32>, tensor<8xf32>
}

// -----

// An input is not split.
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%arg0: tensor<8xf32>)
// CHECK-NEXT: kerf.slice %arg0 dim 0 from 0
func.func @main(%x: tensor<8xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = kerf.slice %x dim 0 from 0 : (tensor<8xf32>) -> tensor<4xf32>
  %b = kerf.slice %x dim 0 from 4 : (tensor<8xf32>) -> tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}
