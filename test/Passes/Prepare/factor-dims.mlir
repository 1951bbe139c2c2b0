// RUN: kerf-opt %s --split-input-file --kerf-factor-dims | FileCheck %s

// A reshape into heads cuts the weight instead.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<3x2x4xf32> {kerf.param = "w",
// CHECK-SAME: kerf.view<shape = [6, 4], start = [0, 0], dims = [0, 0, 1], steps = [2, 1, 1]>
// CHECK-NEXT: %[[Y:.+]] = kerf.einsum {{.*}} %arg0, %arg1 : {{.*}} -> tensor<5x3x2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @main(%x: tensor<5x4xf32>, %w: tensor<6x4xf32> {kerf.param = "w"}) -> tensor<5x3x2xf32> {
  %q = kerf.einsum "bd,fd->bf" %x, %w : (tensor<5x4xf32>, tensor<6x4xf32>) -> tensor<5x6xf32>
  %h = kerf.reshape %q : (tensor<5x6xf32>) -> tensor<5x3x2xf32>
  return %h : tensor<5x3x2xf32>
}

// -----

// A merged batch is taken apart again, and the result remembers its shape.
// CHECK-LABEL: func.func @main
// CHECK-SAME: -> (tensor<2x3x4xf32> {kerf.view = #kerf.view<shape = [6, 4],
// CHECK-NEXT: kerf.softmax %arg0 dims [2] : tensor<2x3x4xf32>
func.func @main(%x: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %r = kerf.reshape %x : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  %y = kerf.softmax %r dims [1] : tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// -----

// A dimension of size 1 goes.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4xf32> {kerf.view = #kerf.view<shape = [1, 4],
// CHECK-NEXT: kerf.elementwise exp %arg0 : tensor<4xf32>
func.func @main(%x: tensor<1x4xf32>) -> tensor<1x4xf32> {
  %y = kerf.elementwise exp %x : tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}

// -----

// 2x3 and 3x2 have no common factoring.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.reshape %arg0 : (tensor<2x3xf32>) -> tensor<3x2xf32>
func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %y = kerf.reshape %x : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// A scan's dimension is never cut.
// CHECK-LABEL: func.func @main
// CHECK: kerf.scan %{{.+}} dim 0 : tensor<6xf32>
// CHECK-NEXT: kerf.reshape
func.func @main(%x: tensor<6xf32>) -> tensor<2x3xf32> {
  %s = kerf.scan %x dim 0 : tensor<6xf32>
  %y = kerf.reshape %s : (tensor<6xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
