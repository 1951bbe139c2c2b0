// A slip in the custom syntax is reported where it is.

// RUN: kerf-opt --split-input-file --verify-diagnostics %s

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{custom op 'stablehlo.ad' is not one whose syntax kerf knows}}
  %0 = stablehlo.ad %x, %x : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected 'dims'}}
  %0 = stablehlo.transpose %x, order = [0] : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected ':'}}
  %0 = stablehlo.slice %x [1] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+2 {{expected '->' and the result's type}}
  %0 = stablehlo.add %x, %x : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected '}'}}
  %0 = sdy.sharding_constraint %x <@mesh, [{"x"]> : tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected a tensor's elements}}
  %0 = stablehlo.constant 1.0 : f32 loc(unknown)
  return
}
