// Calls are inlined, by kerf's own pass and by upstream's. A callee's scopes lie within the call's.

// RUN: kerf-opt %s --kerf-flatten | FileCheck %s --check-prefixes=CHECK,SCOPES
// RUN: kerf-opt %s --inline | FileCheck %s

// CHECK:       func.func @main
// CHECK:       kerf.elementwise tanh
// SCOPES-SAME: kerf.scope = "first.act"
// CHECK:       dist.constraint
// CHECK:       stablehlo.negate
// CHECK:       math.exp
// CHECK:       kerf.elementwise tanh
// SCOPES-SAME: kerf.scope = "second.act"
// CHECK-NOT:   call
// CHECK-NOT:   func.func
module attributes {dist.mesh = #dist.mesh<a = 2>} {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = call @layer(%x) {kerf.scope = "first"} : (tensor<4xf32>) -> tensor<4xf32>
    %1 = call @layer(%0) {kerf.scope = "second"} : (tensor<4xf32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  }
  func.func private @layer(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = kerf.elementwise tanh %x {kerf.scope = "act"} : tensor<4xf32>
    %1 = dist.constraint %0 to #dist.layout<[a]> : tensor<4xf32>
    %2 = stablehlo.negate %1 : tensor<4xf32>
    %3 = math.exp %2 : tensor<4xf32>
    return %3 : tensor<4xf32>
  }
}
