// RUN: kerf-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<2x4xf32>) {
  // expected-error @+1 {{gives a 'tensor<2x4xi64>', not a 'tensor<2x5xi64>'}}
  %0 = kerf.argsort %x dim 1 : (tensor<2x4xf32>) -> tensor<2x5xi64>
  return
}

// -----

func.func @main(%x: tensor<2x4xf32>) {
  // expected-error @+1 {{names dimension 2 of a tensor of rank 2}}
  %0 = kerf.argsort %x dim 2 : (tensor<2x4xf32>) -> tensor<2x4xi64>
  return
}

// -----

func.func @main(%x: tensor<4xf32>, %i: tensor<4xi64>, %t: tensor<3x3xf32>) {
  // expected-error @+1 {{looks up 2 of the table's dimensions with 1 index tensors}}
  %0 = kerf.scatter max "s,s->uv" %x[%i] into %t : (tensor<4xf32>, tensor<4xi64>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

exec.program {
  %x = exec.buffer input "x" : memref<3000xf32>
  %y = exec.buffer output "y" : memref<5xi64>
  %keys = exec.view %x : memref<3000xf32> as memref<1x3000xf32>
  %out = exec.view %y : memref<5xi64> as memref<1x5xi64>
  // expected-error @+1 {{needs a scratch buffer of 20 i64s}}
  exec.argsort %keys into %out : memref<1x3000xf32>, memref<1x5xi64>
}
