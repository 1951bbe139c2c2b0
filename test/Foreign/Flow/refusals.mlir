// RUN: kerf-opt %s --kerf-bind-sizes=batch-size=3 --kerf-flatten --split-input-file --verify-diagnostics

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+2 {{the function 'main' calls itself}}
  // expected-note @+1 {{write the recursion as a loop}}
  %y = call @main(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----
func.func private @elsewhere()
func.func @main() {
  // expected-error @+2 {{the model calls 'elsewhere', which has no body}}
  // expected-note @+1 {{put the function's definition in the module}}
  call @elsewhere() : () -> ()
  return
}

// -----
func.func @main(%x: tensor<i1>) -> tensor<i1> {
  // expected-error @+2 {{the number of this loop's trips depends on data}}
  // expected-note @+1 {{give the loop a fixed length}}
  %y = stablehlo.while(%go = %x) : tensor<i1>
  cond { stablehlo.return %go : tensor<i1> } do { stablehlo.return %go : tensor<i1> }
  return %y : tensor<i1>
}

// -----
func.func @main() {
  %true = arith.constant true
  // expected-error @+2 {{this loop makes more than the limit of 65536 trips}}
  // expected-note @+1 {{kerf unrolls loops}}
  scf.while : () -> () { scf.condition(%true) } do { scf.yield }
  return
}

// -----
// expected-error @+2 {{dimension 1 of the input 'x' has no fixed size}}
// expected-note @+1 {{give --seq-len, or an --inputs file}}
func.func @main(%x: tensor<?x?xf32> {kerf.input = "x"}) { return }

// -----
func.func @main(%x: tensor<?xf32>) -> tensor<4xf32> {
  // expected-error @+2 {{with these inputs, 'tensor.cast' gives the shape 3, which is no tensor<4xf32>}}
  // expected-note @+1 {{give inputs of other sizes}}
  %y = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----
func.func @main(%count: tensor<1xi32>) -> tensor<?xi32> {
  // expected-error @+2 {{the sizes of 'stablehlo.dynamic_iota' do not follow from the sizes of the inputs}}
  // expected-note @+1 {{pad such a tensor}}
  %y = stablehlo.dynamic_iota %count, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
