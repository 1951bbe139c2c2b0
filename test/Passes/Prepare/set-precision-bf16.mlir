// RUN: kerf-opt %s --split-input-file --kerf-set-precision=precision=bf16 --kerf-simplify | FileCheck %s

// A buffer widens what it meets, up to a matmul with a narrow operand.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<4xf32> {{.*}} %arg2: tensor<4x4xbf16>
// CHECK: kerf.einsum {{.*}} -> tensor<4xbf16>
// CHECK: kerf.elementwise add {{.*}}, %arg1 : tensor<4xf32>
// CHECK: kerf.einsum {{.*}} -> tensor<4xbf16>
func.func @main(%x: tensor<4xf32>, %b: tensor<4xf32> {kerf.buffer, kerf.param = "b"},
                %w: tensor<4x4xf32> {kerf.param = "w"}) -> tensor<4xf32> {
  %h = kerf.einsum "i,oi->o" %x, %w : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  %s = kerf.elementwise add %h, %b : tensor<4xf32>
  %y = kerf.einsum "i,oi->o" %s, %w : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// A cast is wide, except for a reader that a narrow matmul shows to be narrow.
// CHECK-LABEL: func.func @main
// CHECK: kerf.elementwise add {{.*}} : tensor<4xf32>
// CHECK: kerf.elementwise mul %arg0, %arg0 : tensor<4xbf16>
func.func @main(%g: tensor<4xf32> {kerf.param = "g"}, %w: tensor<4x4xf32> {kerf.param = "w"})
    -> (tensor<4xf32>, tensor<4xf32>) {
  %c = kerf.elementwise cast %g {kerf.pinned} : tensor<4xf32>
  %wide = kerf.elementwise add %c, %g : tensor<4xf32>
  %h = kerf.elementwise mul %c, %g : tensor<4xf32>
  %y = kerf.einsum "i,oi->o" %h, %w : (tensor<4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
  return %wide, %y : tensor<4xf32>, tensor<4xf32>
}

// -----

// Scores that are ranked need no cast to stay wide, and their weights are not rounded.
// CHECK-LABEL: func.func @main
// CHECK-NOT: bf16
// CHECK: return
func.func @main(%x: tensor<8xf32>, %w: tensor<4x8xf32> {kerf.param = "w"},
                %b: tensor<4xf32> {kerf.param = "b"}) -> tensor<4xi1> {
  %h = kerf.einsum "i,oi->o" %x, %w : (tensor<8xf32>, tensor<4x8xf32>) -> tensor<4xf32>
  %s = kerf.elementwise add %h, %b : tensor<4xf32>
  %m = kerf.reduce max %s dims [0] : (tensor<4xf32>) -> tensor<f32>
  %all = kerf.broadcast %m dims [] : (tensor<f32>) -> tensor<4xf32>
  %y = kerf.elementwise eq %s, %all : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %y : tensor<4xi1>
}

// -----

// The sum of a mean is wide.
// CHECK-LABEL: func.func @main
// CHECK: kerf.reduce sum {{.*}} -> tensor<f32>
func.func @main(%w: tensor<4xf32> {kerf.param = "w"}) -> tensor<f32> {
  %h = kerf.elementwise tanh %w : tensor<4xf32>
  %sum = kerf.reduce sum %h dims [0] : (tensor<4xf32>) -> tensor<f32>
  %count = kerf.splat 4.0 : tensor<f32>
  %y = kerf.elementwise div %sum, %count : tensor<f32>
  return %y : tensor<f32>
}

// -----

// In an f16 model, f16 becomes bf16 and f32 stays.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4xbf16> {{.*}} %arg1: tensor<4xf32>
// CHECK: kerf.elementwise mul {{.*}}, %arg1 : tensor<4xf32>
// CHECK: return {{.*}} : tensor<4xbf16>
func.func @main(%w: tensor<4xf16> {kerf.param = "w"}, %v: tensor<4xf32> {kerf.param = "v"}) -> tensor<4xf16> {
  %h = kerf.elementwise tanh %w : tensor<4xf16>
  %wide = kerf.elementwise cast %h : (tensor<4xf16>) -> tensor<4xf32>
  %p = kerf.elementwise mul %wide, %v : tensor<4xf32>
  %y = kerf.elementwise cast %p : (tensor<4xf32>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

// The lowest f32 becomes the lowest bf16, not minus infinity.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.splat -3.3895{{[0-9]*}}e+38 : tensor<4xbf16>
func.func @main(%w: tensor<4xf32> {kerf.param = "w"}) -> tensor<4xf32> {
  %lowest = kerf.splat -3.4028234663852886e+38 : tensor<4xf32>
  %y = kerf.elementwise add %w, %lowest : tensor<4xf32>
  return %y : tensor<4xf32>
}
