// RUN: kerf-opt %s --split-input-file --kerf-mark-ties | FileCheck %s

// Equal storage is a tie.
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%arg0: tensor<4xf32> {kerf.aliases = ["head"], kerf.param = "wte"}) ->
// CHECK-NEXT: kerf.elementwise add %arg0, %arg0
func.func @main(%a: tensor<4xf32> {kerf.param = "wte", kerf.storage = "0"},
                %b: tensor<4xf32> {kerf.param = "head", kerf.storage = "0"}) -> tensor<4xf32> {
  %y = kerf.elementwise add %a, %b : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// A look-alike in other bytes stays untied.
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%arg0: tensor<4xf32> {kerf.param = "wte"}, %arg1: tensor<4xf32> {kerf.param = "head"})
// CHECK-NEXT: return %arg0, %arg1
func.func @main(%a: tensor<4xf32> {kerf.param = "wte", kerf.storage = "0"},
                %b: tensor<4xf32> {kerf.param = "head", kerf.storage = "1"})
    -> (tensor<4xf32>, tensor<4xf32>) {
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// The same bytes in another shape stay untied.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: return %arg0, %arg1
func.func @main(%a: tensor<4xf32> {kerf.param = "a", kerf.storage = "0"},
                %b: tensor<2x2xf32> {kerf.param = "b", kerf.storage = "0"})
    -> (tensor<4xf32>, tensor<2x2xf32>) {
  return %a, %b : tensor<4xf32>, tensor<2x2xf32>
}

// -----

// A buffer that is tied to a weight is a weight.
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%arg0: tensor<4xf32> {kerf.aliases = ["b"], kerf.param = "a"}) ->
func.func @main(%a: tensor<4xf32> {kerf.buffer, kerf.param = "a", kerf.storage = "0"},
                %b: tensor<4xf32> {kerf.param = "b", kerf.storage = "0"}) -> tensor<4xf32> {
  return %b : tensor<4xf32>
}

// -----

// An unnamed input keeps the name that its old position gave it.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg1: tensor<4xf32> {kerf.input = "input_2"}
func.func @main(%a: tensor<4xf32> {kerf.param = "w"},
                %b: tensor<4xf32> {kerf.param = "w"},
                %x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
