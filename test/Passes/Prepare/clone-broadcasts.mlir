// RUN: kerf-opt %s --split-input-file --kerf-clone-broadcasts | FileCheck %s

// Each use gets its own broadcast, and the work behind it is not repeated.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[E:.+]] = kerf.elementwise exp
// CHECK-NEXT: %[[A:.+]] = kerf.broadcast %[[E]]
// CHECK-NEXT: kerf.elementwise neg %[[A]]
// CHECK-NEXT: %[[B:.+]] = kerf.broadcast %[[E]]
// CHECK-NEXT: kerf.elementwise abs %[[B]]
// CHECK-NEXT: return
func.func @main(%x: tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %e = kerf.elementwise exp %x : tensor<4xf32>
  %b = kerf.broadcast %e dims [1] : (tensor<4xf32>) -> tensor<2x4xf32>
  %y = kerf.elementwise neg %b : tensor<2x4xf32>
  %z = kerf.elementwise abs %b : tensor<2x4xf32>
  return %y, %z : tensor<2x4xf32>, tensor<2x4xf32>
}
