// RUN: kerf-opt %s --split-input-file --kerf-simplify | FileCheck %s

// An einsum absorbs the transposes of an operand and of its result.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.+]] = kerf.einsum "bd,fd->fb" %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @main(%x: tensor<2x4xf32>, %w: tensor<8x4xf32>) -> tensor<8x2xf32> {
  %t = kerf.transpose %w order [1, 0] : (tensor<8x4xf32>) -> tensor<4x8xf32>
  %y = kerf.einsum "bd,df->bf" %x, %t : (tensor<2x4xf32>, tensor<4x8xf32>) -> tensor<2x8xf32>
  %z = kerf.transpose %y order [1, 0] : (tensor<2x8xf32>) -> tensor<8x2xf32>
  return %z : tensor<8x2xf32>
}

// -----

// A broadcast along a summed letter scales the result, so it stays.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[W:.+]] = kerf.broadcast %arg1
// CHECK-NEXT: kerf.einsum "bd,df->bf" %arg0, %[[W]]
func.func @main(%x: tensor<2x4xf32>, %v: tensor<8xf32>) -> tensor<2x8xf32> {
  %w = kerf.broadcast %v dims [1] : (tensor<8xf32>) -> tensor<4x8xf32>
  %y = kerf.einsum "bd,df->bf" %x, %w : (tensor<2x4xf32>, tensor<4x8xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// -----

// Query heads share a key head with no copy.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.attention "gsd,td,te->gse" %arg0, %arg1, %arg1
func.func @main(%q: tensor<2x4x8xf32>, %kv: tensor<4x8xf32>) -> tensor<2x4x8xf32> {
  %r = kerf.broadcast %kv dims [1, 2] : (tensor<4x8xf32>) -> tensor<2x4x8xf32>
  %o = kerf.attention "gsd,gtd,gte->gse" %q, %r, %r scale 0.5
      : (tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
  return %o : tensor<2x4x8xf32>
}

// -----

// An elementwise op moves ahead of a broadcast.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[E:.+]] = kerf.elementwise exp %arg0 : tensor<4xf32>
// CHECK-NEXT: kerf.broadcast %[[E]] dims [1]
func.func @main(%x: tensor<4xf32>) -> tensor<2x4xf32> {
  %b = kerf.broadcast %x dims [1] : (tensor<4xf32>) -> tensor<2x4xf32>
  %y = kerf.elementwise exp %b : tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// -----

// Transposes compose in the right order.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.transpose %arg0 order [1, 2, 0]
// CHECK-NEXT: return
func.func @main(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %a = kerf.transpose %x order [1, 0, 2] : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  %b = kerf.transpose %a order [0, 2, 1] : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %b : tensor<2x2x2xf32>
}

// -----

// x - 0 folds, and 0 - x does not.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Z:.+]] = kerf.splat 0.0
// CHECK-NEXT: %[[N:.+]] = kerf.elementwise sub %[[Z]], %arg0
// CHECK-NEXT: return %arg0, %[[N]]
func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = kerf.splat 0.0 : tensor<4xf32>
  %a = kerf.elementwise sub %x, %zero : tensor<4xf32>
  %b = kerf.elementwise sub %zero, %x : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}
