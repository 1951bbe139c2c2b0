// RUN: kerf-opt %s --split-input-file --kerf-propagate | FileCheck %s

// Forwards, from both operands.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.einsum {{.*}} {dist.layout = #dist.layout<[dp, tp]>}
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[dp, _]>},
                  %w: tensor<6x8xf32> {dist.layout = #dist.layout<[tp, _]>})
      -> tensor<4x6xf32> {
    %y = kerf.einsum "bd,fd->bf" %x, %w : (tensor<4x8xf32>, tensor<6x8xf32>) -> tensor<4x6xf32>
    return %y : tensor<4x6xf32>
  }
}

// -----

// Backwards, from a result to an argument, but not to a fixed one.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>}, %arg1: tensor<4x8xf32> {dist.fixed})
// CHECK-NEXT: kerf.elementwise add {{.*}} {dist.layout = #dist.layout<[_, tp]>}
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32>,
                  %fixed: tensor<4x8xf32> {dist.fixed})
      -> (tensor<8x4xf32> {dist.layout = #dist.layout<[tp, _]>}) {
    %s = kerf.elementwise add %x, %fixed : tensor<4x8xf32>
    %y = kerf.transpose %s order [1, 0] : (tensor<4x8xf32>) -> tensor<8x4xf32>
    return %y : tensor<8x4xf32>
  }
}

// -----

// Sideways, along a summed letter.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<6x8xf32> {dist.layout = #dist.layout<[_, tp]>}
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>},
                  %w: tensor<6x8xf32>) -> tensor<4x6xf32> {
    %y = kerf.einsum "bd,fd->bf" %x, %w : (tensor<4x8xf32>, tensor<6x8xf32>) -> tensor<4x6xf32>
    return %y : tensor<4x6xf32>
  }
}

// -----

// Not along a dimension that an op needs whole, nor an axis that it confines.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.scan %arg0 dim 1 {dist.layout = #dist.layout<[dp, _]>}
// CHECK-NEXT: kerf.elementwise exp %arg0 {dist.confine = #dist<axes[dp]>, dist.layout = #dist.layout<[_, tp]>}
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[dp, tp]>})
      -> (tensor<4x8xf32>, tensor<4x8xf32>) {
    %y = kerf.scan %x dim 1 : tensor<4x8xf32>
    %z = kerf.elementwise exp %x {dist.confine = #dist<axes[dp]>} : tensor<4x8xf32>
    return %y, %z : tensor<4x8xf32>, tensor<4x8xf32>
  }
}

// -----

// Only the softmax over the split dimension is decomposed.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.softmax %arg0 dims [0] {dist.layout = #dist.layout<[_, tp]>}
// CHECK-NEXT: kerf.reduce max %arg0 dims [1]
// CHECK: kerf.elementwise exp {{.*}} {dist.layout = #dist.layout<[_, tp]>}
// CHECK-NEXT: kerf.reduce sum
// CHECK-NOT: kerf.softmax
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<4x8xf32> {dist.layout = #dist.layout<[_, tp]>})
      -> (tensor<4x8xf32>, tensor<4x8xf32>) {
    %columns = kerf.softmax %x dims [0] : tensor<4x8xf32>
    %rows = kerf.softmax %x dims [1] : tensor<4x8xf32>
    return %columns, %rows : tensor<4x8xf32>, tensor<4x8xf32>
  }
}
