// RUN: kerf-opt %s --split-input-file --verify-diagnostics | kerf-opt --split-input-file | FileCheck %s

!x = tensor<5x2xf32>
!chosen = tensor<5x1xi64>
!shares = tensor<5x1xf32>
!gate = tensor<3x2x4xf32>
!down = tensor<3x4x2xf32>
func.func @main(%x: !x, %chosen: !chosen, %shares: !shares, %gate: !gate, %down: !down,
                %sinks: tensor<f32>, %state: tensor<5xi64>) {
  // CHECK: kerf.experts swish %arg0[%arg1] * %arg2 with %arg3, %arg3, %arg4 transposed slope 1.5{{.*}} limit 7.{{.*}} shift 1.{{.*}} total 6 :
  %0 = kerf.experts swish %x[%chosen] * %shares with %gate, %gate, %down transposed slope 1.5 limit 7.0 shift 1.0 total 6
      : (!x, !chosen, !shares, !gate, !gate, !down) -> !x
  // CHECK: kerf.experts_grad relu_squared %arg0[%arg1] * %arg2, %0 with %arg4, %arg3 :
  %1:4 = kerf.experts_grad relu_squared %x[%chosen] * %shares, %0 with %down, %gate
      : (!x, !chosen, !shares, !x, !down, !gate) -> (!x, !shares, !down, !gate)
  // CHECK: kerf.attention {{.*}} sinks %arg5 row_state %arg6 {kerf.soft_cap = 2.0
  %2 = kerf.attention "sd,td,te,,s->se" %x, %x, %x scale 1.0 dropout 0.5 sinks %sinks row_state %state {kerf.soft_cap = 2.0}
      : (!x, !x, !x, tensor<f32>, tensor<5xi64>) -> !x
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %i: tensor<4x2xi64>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{and choices and shares of [tokens..., k]}}
  %0 = kerf.experts swish %x[%i] * %x with %w, %w
      : (tensor<5x2xf32>, tensor<4x2xi64>, tensor<5x2xf32>, tensor<3x2x2xf32>, tensor<3x2x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %i: tensor<5x2xi64>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{needs two or three stacks of matrices}}
  %0 = kerf.experts swish %x[%i] * %x with %w
      : (tensor<5x2xf32>, tensor<5x2xi64>, tensor<5x2xf32>, tensor<3x2x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %i: tensor<5x2xi64>, %w: tensor<3x4x2xf32>) {
  // expected-error @+1 {{needs layer 1 to be a 'tensor<3x2x4xf32>', not a 'tensor<3x4x2xf32>'}}
  %0 = kerf.experts swish %x[%i] * %x with %w, %w
      : (tensor<5x2xf32>, tensor<5x2xi64>, tensor<5x2xf32>, tensor<3x4x2xf32>, tensor<3x4x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %i: tensor<5x2xi64>, %w: tensor<3x2x2xf32>) {
  // expected-error @+1 {{no negative limit or total}}
  %0 = kerf.experts swish %x[%i] * %x with %w, %w limit -1.0
      : (tensor<5x2xf32>, tensor<5x2xi64>, tensor<5x2xf32>, tensor<3x2x2xf32>, tensor<3x2x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %i: tensor<5x2xi64>, %w: tensor<3x2x2xf16>) {
  // expected-error @+1 {{f16}}
  %0 = kerf.experts swish %x[%i] * %x with %w, %w
      : (tensor<5x2xf32>, tensor<5x2xi64>, tensor<5x2xf32>, tensor<3x2x2xf16>, tensor<3x2x2xf16>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>) {
  // expected-error @+1 {{a positive number}}
  %0 = kerf.attention "sd,td,te->se" %x, %x, %x scale 1.0 {kerf.soft_cap = 0.0}
      : (tensor<5x2xf32>, tensor<5x2xf32>, tensor<5x2xf32>) -> tensor<5x2xf32>
  return
}

// -----

func.func @main(%x: tensor<5x2xf32>, %s: tensor<5xf32>) {
  // expected-error @+1 {{sinks}}
  %0 = kerf.attention "sd,td,te,t->se" %x, %x, %x scale 1.0 sinks %s
      : (tensor<5x2xf32>, tensor<5x2xf32>, tensor<5x2xf32>, tensor<5xf32>) -> tensor<5x2xf32>
  return
}
