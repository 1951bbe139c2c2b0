// RUN: kerf-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs a space of 1 to 64 positive sizes}}
exec.kernel @k() space [4, 0] {
}

// -----

// expected-error @+1 {{has rows of more dimensions than its space}}
exec.kernel @k() space [4] row 2 {
}

// -----

// expected-error @+1 {{takes only buffers}}
exec.kernel @k(%x: f32) space [4] {
}

// -----

// expected-error @+1 {{may have one scan, along rows of one dimension, and then no reduction}}
exec.kernel @k() space [8] row 1 {
  %0 = exec.index 0
  %1 = exec.scan %0 : i64
  %2 = exec.reduce sum %0 : i64
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{cannot be in a kernel}}
  %0 = kerf.splat 1.0 : tensor<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{needs 1 stride}}
  %0 = exec.load %x[1, 1] : memref<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{has a negative stride}}
  %0 = exec.load %x[-1] : memref<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{reaches outside its buffer}}
  %0 = exec.load %x[1] offset 1 : memref<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{needs a positive multiple}}
  %0 = exec.load %x[1] multiple 0 : memref<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  %one = arith.constant 1.0 : f32
  // expected-error @+1 {{reaches outside its buffer}}
  exec.store %one, %x[2] : memref<8xf32>
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{names dimension 1, which the space lacks}}
  %0 = exec.index 1
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  // expected-error @+1 {{names dimension -1, which the space lacks}}
  %0 = exec.within -1 from 0 to 4
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  %one = arith.constant 1.0 : f32
  // expected-error @+1 {{needs a kernel with rows}}
  %0 = exec.reduce sum %one : f32
}

// -----

exec.kernel @k(%x: memref<8xf32>) space [8] {
  %one = arith.constant 1.0 : f32
  // expected-error @+1 {{needs a kernel with rows}}
  %0 = exec.scan %one : f32
}

// -----

// expected-error @+2 {{kerf cannot compute with the type 'f128'}}
// expected-note @+1 {{the element types are i1, i8, i16, i32, i64, f16, bf16, f32 and f64}}
exec.kernel @k(%unused: memref<8xf128>) space [8] {
}
