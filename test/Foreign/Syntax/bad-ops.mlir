// The stand-in dialects have no verifier, so a pass checks what the specification asks.

// RUN: kerf-opt --kerf-check-foreign --split-input-file --verify-diagnostics %s

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{'stablehlo.add' op needs 2 operands, but has 1}}
  %0 = stablehlo.add %x : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<4xf16>) {
  // expected-error @+1 {{needs operand 1 to be 'tensor<4xf32>', but it is 'tensor<4xf16>'}}
  %0 = stablehlo.add %x, %y : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{does not allow elements of type 'f32' in operand 0}}
  %0 = stablehlo.not %x : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<*xf32>) {
  // expected-error @+1 {{needs a tensor of known rank}}
  %0 = stablehlo.negate %x : tensor<*xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{past the limits of 20 dimensions and 2^56 elements}}
  %0 = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xi32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 'permutation', written array<i64: ...>}}
  %0 = "stablehlo.transpose"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has 0 twice in 'permutation'}}
  %0 = stablehlo.transpose %x, dims = [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs result 0 to be 'tensor<2xf32>', but it is 'tensor<1xf32>'}}
  %0 = stablehlo.slice %x [0:3:2] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs positive values in 'strides'}}
  %0 = stablehlo.slice %x [0:3:0] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{that differ in number or size}}
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [0] x [1] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs 'dimension_numbers' that name each dimension once}}
  %0 = stablehlo.convolution(%x, %x) dim_numbers = [b, b]x[o, i]->[b, f], window = {} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{cannot fit a window of 5 in a size of 4}}
  %0 = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 5>}> : (tensor<4xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 'comparison_direction' to be one of EQ, NE, GE, GT, LE, LT}}
  %0 = stablehlo.compare LESS, %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs each region to be one block that ends with a return}}
  stablehlo.while() cond {} do {}
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{needs 'tensor<i1>' among its returned values, but has 'tensor<f32>'}}
  stablehlo.while() cond { stablehlo.return %x : tensor<f32> } do { stablehlo.return }
  return
}

// -----

func.func @f() {
  stablehlo.while() cond {
  // expected-error @+1 {{uses operand 0 before it is defined}}
  %0 = stablehlo.not %0 : tensor<i1>
  stablehlo.return %0 : tensor<i1>
  } do { stablehlo.return }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 'decomposition' to name a function}}
  %0 = stablehlo.composite "my.op" %x {decomposition = @missing} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a 'sharding' such as}}
  %0 = sdy.sharding_constraint %x <@mesh, [{?, "x"}]> : tensor<4xf32>
  return
}
