// RUN: kerf-opt %s --split-input-file --kerf-raise-attention | FileCheck %s

// A scale and an additive mask are absorbed.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[O:.+]] = kerf.attention "sd,td,te,st->se" %arg0, %arg1, %arg2 mask %arg3 scale 2.5{{0*}}e-01
// CHECK-NEXT: return %[[O]]
func.func @main(%q: tensor<4x8xf32>,
                %k: tensor<6x8xf32>,
                %v: tensor<6x2xf32>,
                %mask: tensor<4x6xf32>) -> tensor<4x2xf32> {
  %four = kerf.splat 4.0 : tensor<4x6xf32>
  %s = kerf.einsum "ik,jk->ij" %q, %k : (tensor<4x8xf32>, tensor<6x8xf32>) -> tensor<4x6xf32>
  %scaled = kerf.elementwise div %s, %four : tensor<4x6xf32>
  %masked = kerf.elementwise add %scaled, %mask : tensor<4x6xf32>
  %p = kerf.softmax %masked dims [1] : tensor<4x6xf32>
  %o = kerf.einsum "ij,jk->ik" %p, %v : (tensor<4x6xf32>, tensor<6x2xf32>) -> tensor<4x2xf32>
  return %o : tensor<4x2xf32>
}

// -----

// A mask that is true for the hidden keys is negated.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[KEEPS:.+]] = kerf.elementwise not %arg1
// CHECK-NEXT: kerf.attention {{.*}} mask %[[KEEPS]] scale 1.0
func.func @main(%x: tensor<4x8xf32>, %hidden: tensor<4x4xi1>) -> tensor<4x8xf32> {
  %never = kerf.splat neg_inf : tensor<4x4xf32>
  %s = kerf.einsum "ik,jk->ij" %x, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x4xf32>
  %masked = kerf.elementwise select %hidden, %never, %s
      : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %p = kerf.softmax %masked dims [1] : tensor<4x4xf32>
  %o = kerf.einsum "ij,jk->ik" %p, %x : (tensor<4x4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// A softmax over the queries is not attention.
// CHECK-LABEL: func.func @main
// CHECK-NOT: kerf.attention
// CHECK: kerf.softmax
// CHECK-NOT: kerf.attention
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %s = kerf.einsum "ik,jk->ij" %x, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x4xf32>
  %p = kerf.softmax %s dims [0] : tensor<4x4xf32>
  %o = kerf.einsum "ij,jk->ik" %p, %x : (tensor<4x4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// Weights that the model returns must be stored anyway.
// CHECK-LABEL: func.func @main
// CHECK-NOT: kerf.attention
// CHECK: kerf.softmax
// CHECK-NOT: kerf.attention
func.func @main(%x: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x4xf32>) {
  %s = kerf.einsum "ik,jk->ij" %x, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x4xf32>
  %p = kerf.softmax %s dims [1] : tensor<4x4xf32>
  %o = kerf.einsum "ij,jk->ik" %p, %x : (tensor<4x4xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %o, %p : tensor<4x8xf32>, tensor<4x4xf32>
}
