// RUN: kerf-opt %s --kerf-convert-stablehlo --split-input-file --verify-diagnostics

func.func @main(%a: tensor<4x4xf32>) -> tensor<4xf32> {
  // expected-error @+2 {{cannot convert 'stablehlo.custom_call': kerf does not have the library function '@lapack_ssyevd_ffi'}}
  // expected-note @+1 {{compute it outside and pass it as an argument}}
  %0 = stablehlo.custom_call @lapack_ssyevd_ffi(%a) : (tensor<4x4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%a: tensor<4xf32>) -> tensor<5xf32> {
  // expected-error @+1 {{cannot convert 'stablehlo.negate': it gives 4xf32, but declares tensor<5xf32>}}
  %0 = "stablehlo.negate"(%a) : (tensor<4xf32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{'permutation' must name distinct dimensions from 0 to 1}}
  %0 = "stablehlo.transpose"(%a) {permutation = array<i64: 1, 1>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

func.func @main(%a: tensor<4xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{the attribute 'start_indices' must hold a list of integers}}
  %0 = "stablehlo.slice"(%a) : (tensor<4xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2000x2000xf32>) -> tensor<2000x2000xf32> {
  // expected-error @+2 {{its matrices are 2000x2000xf32, and the limit is 1024 rows}}
  // expected-note @+1 {{factor the matrix outside}}
  %0 = stablehlo.cholesky %a, lower = true : tensor<2000x2000xf32>
  return %0 : tensor<2000x2000xf32>
}

// -----

// expected-error @+2 {{'input_0' has the type f8E5M2, which kerf's files do not hold}}
// expected-note @+1 {{pass a wider type, and convert it inside the function}}
func.func @main(%a: tensor<4xf8E5M2>) -> tensor<4xf32> {
  %0 = stablehlo.convert %a : (tensor<4xf8E5M2>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
