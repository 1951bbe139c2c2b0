// RUN: kerf-opt %s --split-input-file --verify-diagnostics | kerf-opt --split-input-file | FileCheck %s

!t = tensor<2x4x8xf32>
func.func @f(%x: !t, %i: tensor<2x4xi64>) {
  // CHECK: kerf.detach %arg0 : tensor<2x4x8xf32>
  %0 = kerf.detach %x : !t
  // CHECK: kerf.dropout %arg0 rate 1.000000e-01
  %1 = kerf.dropout %x rate 0.1 : !t
  // CHECK: kerf.remat %arg0 block 3
  %2 = kerf.remat %x block 3 : !t
  // CHECK: kerf.fence %arg0 :
  %plain = kerf.fence %x : !t
  // CHECK: kerf.fence %arg0 tag 7 :
  %tagged = kerf.fence %x tag 7 : !t
  // CHECK: kerf.scatter_add "bsd,bs->vd" %arg0[%arg1]
  %3 = kerf.scatter_add "bsd,bs->vd" %x[%i] : (!t, tensor<2x4xi64>) -> tensor<9x8xf32>
  // CHECK: kerf.attention_grad %arg0, %arg0, %arg0, %arg0, %arg0 scale 5.000000e-01 causal window 2
  %4:3 = kerf.attention_grad %x, %x, %x, %x, %x scale 0.5 causal window 2 : (!t, !t, !t, !t, !t) -> (!t, !t, !t)
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a rate from 0 to 1}}
  %0 = kerf.dropout %x rate 1.5 : tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %i: tensor<4xi64>) {
  // expected-error @+1 {{looks up 2 of the table's dimensions with 1 index tensors}}
  %0 = kerf.scatter_add "s,s->uv" %x[%i] : (tensor<4xf32>, tensor<4xi64>) -> tensor<3x3xf32>
  return
}

// -----

!t = tensor<4x8xf32>
func.func @f(%x: !t, %k: tensor<4x6xf32>) {
  // expected-error @+1 {{has a 'tensor<4x6xf32>' that does not fit the others}}
  %0:3 = kerf.attention_grad %x, %k, %x, %x, %x scale 0.5 : (!t, tensor<4x6xf32>, !t, !t, !t) -> (!t, !t, !t)
  return
}

// -----

// expected-error @+1 {{'kerf.update' must be the number of an argument of 'tensor<4xf32>'}}
func.func private @f(tensor<8xf32>) -> (tensor<4xf32> {kerf.update = 0})

// -----

!t = tensor<4x8xf32>
func.func @f(%x: !t, %state: tensor<4xi64>) {
  // expected-error @+1 {{needs a dropout if it has a row state}}
  %0:3 = kerf.attention_grad %x, %x, %x, %x, %x scale 0.5 row_state %state
      : (!t, !t, !t, !t, !t, tensor<4xi64>) -> (!t, !t, !t)
  return
}

// -----

!t = tensor<4x8xf32>
func.func @f(%x: !t, %state: tensor<4xi64>) {
  // expected-error @+1 {{needs the row state to have the letters '', and at most 's' besides}}
  %0 = kerf.attention "sd,td,te,t->se" %x, %x, %x scale 0.5 dropout 0.5 row_state %state
      : (!t, !t, !t, tensor<4xi64>) -> !t
  return
}
