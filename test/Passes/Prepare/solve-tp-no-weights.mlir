// RUN: kerf-opt %s --kerf-seed-layouts=mesh=tp=2 --kerf-solve-tp 2>&1 | FileCheck %s

// CHECK: warning: the model multiplies by no weight, so every rank of 'tp' repeats the same work
// CHECK: note: split an input over it with a layout map, or use 'dp'
// CHECK: @main(%arg0: tensor<4x4xf32>) ->
func.func @main(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = kerf.einsum "ik,kj->ij" %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
