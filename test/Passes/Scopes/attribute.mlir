// RUN: kerf-opt %s --split-input-file --verify-diagnostics --kerf-cse | FileCheck %s

// A name in a location is read into the attribute, which wins if it is there. Equal ops merge across
// scopes, and the first keeps its own unless it has none.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[A:.*]] = kerf.elementwise tanh %arg0 {kerf.scope = "first"}
// CHECK-NEXT: %[[B:.*]] = kerf.elementwise exp %arg0 {kerf.scope = "second"}
// CHECK-NEXT: sin %arg0 {kerf.scope = #kerf.phase<loss>}
// CHECK-NEXT: cos %arg0 {kerf.scope = "(loss)"}
// CHECK-NEXT: return %[[A]], %[[A]], %[[B]], %[[B]]
!t = tensor<4xf32>
func.func @main(%x: !t) -> (!t, !t, !t, !t, !t, !t) {
  %0 = kerf.elementwise tanh %x : !t loc("first")
  %1 = kerf.elementwise tanh %x {kerf.scope = "second"} : !t
  %2 = kerf.elementwise exp %x : !t
  %3 = kerf.elementwise exp %x {kerf.scope = "second"} : !t loc("other")
  %4 = kerf.elementwise sin %x : !t loc("(loss)")
  %5 = kerf.elementwise cos %x {kerf.scope = "(loss)"} : !t
  return %0, %1, %2, %3, %4, %5 : !t, !t, !t, !t, !t, !t
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'kerf.scope' must be a module path or a #kerf.phase}}
  %0 = kerf.elementwise tanh %x {kerf.scope = 3} : tensor<4xf32>
  return %0 : tensor<4xf32>
}
