// RUN: kerf-opt %s --split-input-file --kerf-preprocess --verify-diagnostics

// expected-error @+1 {{the module needs a function @main, with a body of one block}}
module {
  func.func private @main(tensor<8xf32>) -> tensor<8xf32>
}

// -----

// expected-error @+2 {{dimension 0 of the input 'input_0' has no fixed size}}
// expected-note @+1 {{give --batch-size}}
func.func @main(%x: tensor<?xf32>) {
  return
}

// -----

// expected-error @+1 {{but this is a 'f32'}}
func.func @main(%x: f32) {
  return
}

// -----

// expected-error @+1 {{a tensor has from 1 to 10^15 elements}}
func.func @main(%x: tensor<0x4xf32>) {
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{a tensor has from 1 to 10^15 elements}}
  %x = kerf.splat 1.0 : tensor<4294967296x4294967296xf32>
  return
}
