// RUN: kerf-opt %s --split-input-file --kerf-legalize | FileCheck %s

// An einsum becomes a batched matrix product between views.
// CHECK-LABEL: func.func @main
// CHECK-DAG: %[[X:.+]] = kerf.reshape %arg0 : (tensor<2x3x4xf32>) -> tensor<1x6x4xf32>
// CHECK-DAG: %[[ROWS:.+]] = kerf.reshape %arg1 : (tensor<8x4xf32>) -> tensor<1x8x4xf32>
// CHECK-DAG: %[[W:.+]] = kerf.transpose %[[ROWS]] order [0, 2, 1]
// CHECK: %[[Y:.+]] = kerf.einsum "bmk,bkn->bmn" %[[X]], %[[W]]
// CHECK-NEXT: kerf.reshape %[[Y]] : (tensor<1x6x8xf32>) -> tensor<2x3x8xf32>
func.func @main(%x: tensor<2x3x4xf32>, %w: tensor<8x4xf32>) -> tensor<2x3x8xf32> {
  %y = kerf.einsum "bsd,fd->bsf" %x, %w : (tensor<2x3x4xf32>, tensor<8x4xf32>) -> tensor<2x3x8xf32>
  return %y : tensor<2x3x8xf32>
}

// -----

// A dot product is no job for a library.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[P:.+]] = kerf.elementwise mul %arg0, %arg1
// CHECK-NEXT: kerf.reduce sum %[[P]] dims [0]
func.func @main(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<f32> {
  %z = kerf.einsum "d,d->" %x, %y : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  return %z : tensor<f32>
}

// -----

// Softmax takes the maximum away first.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.reduce max %arg0 dims [1]
// CHECK: %[[D:.+]] = kerf.elementwise sub %arg0,
// CHECK-NEXT: %[[E:.+]] = kerf.elementwise exp %[[D]]
// CHECK-NEXT: kerf.reduce sum %[[E]] dims [1]
// CHECK-NOT: kerf.softmax
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = kerf.softmax %x dims [1] : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// Attention stays whole up to a head size of 256.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.attention
func.func @main(%x: tensor<4x256xf32>) -> tensor<4x256xf32> {
  %y = kerf.attention "sd,td,te->se" %x, %x, %x scale 0.5
      : (tensor<4x256xf32>, tensor<4x256xf32>, tensor<4x256xf32>) -> tensor<4x256xf32>
  return %y : tensor<4x256xf32>
}

// -----

// CHECK-LABEL: func.func @main
// CHECK-NOT: kerf.attention
// CHECK: kerf.einsum "bmk,bkn->bmn"
// CHECK: kerf.elementwise exp
// CHECK: kerf.einsum "bmk,bkn->bmn"
func.func @main(%x: tensor<4x257xf32>) -> tensor<4x257xf32> {
  %y = kerf.attention "sd,td,te->se" %x, %x, %x scale 0.5
      : (tensor<4x257xf32>, tensor<4x257xf32>, tensor<4x257xf32>) -> tensor<4x257xf32>
  return %y : tensor<4x257xf32>
}

// -----

// A gather joins the leading dimension, and a transpose puts the pieces in place.
// CHECK-LABEL: func.func @main
// CHECK: %[[G:.+]] = dist.all_gather %{{.+}} over [tp] dim 0 : tensor<1x1x4x3xf32> -> tensor<2x1x4x3xf32>
// CHECK-NEXT: %[[T:.+]] = kerf.transpose %[[G]] order [1, 2, 0, 3]
// CHECK-NEXT: kerf.reshape %[[T]] {{.*}} -> tensor<4x6xf32>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x3xf32>) -> tensor<4x6xf32> attributes {dist.local} {
    %y = dist.all_gather %x over [tp] dim 1 : tensor<4x3xf32> -> tensor<4x6xf32>
    return %y : tensor<4x6xf32>
  }
}
