// RUN: kerf-opt %s --split-input-file --kerf-simplify-masks | FileCheck %s

// key <= query is causal.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: kerf.attention "sd,td,te->se" %arg0, %arg0, %arg0 scale {{[^ ]+}} causal :
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %s = kerf.iota dim 0 : tensor<4x4xi64>
  %t = kerf.iota dim 1 : tensor<4x4xi64>
  %m = kerf.elementwise le %t, %s : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %o = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %m scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xi1>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// key < query hides the diagonal too, so it stays a mask.
// CHECK-LABEL: func.func @main
// CHECK: %[[M:.+]] = kerf.elementwise lt
// CHECK-NEXT: mask %[[M]] scale {{[^ ]+}} :
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %s = kerf.iota dim 0 : tensor<4x4xi64>
  %t = kerf.iota dim 1 : tensor<4x4xi64>
  %m = kerf.elementwise lt %t, %s : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %o = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %m scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xi1>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// The causal triangle, read with its letters swapped, looks ahead. It stays a mask.
// CHECK-LABEL: func.func @main
// CHECK: %[[M:.+]] = kerf.elementwise le
// CHECK-NEXT: mask %[[M]] scale {{[^ ]+}} :
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %t = kerf.iota dim 0 : tensor<4x4xi64>
  %s = kerf.iota dim 1 : tensor<4x4xi64>
  %m = kerf.elementwise le %s, %t : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %o = kerf.attention "sd,td,te,ts->se" %x, %x, %x mask %m scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xi1>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// Of causal, window and padding terms, only the padding remains a tensor.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: mask %arg1 scale {{[^ ]+}} causal window 2 :
func.func @main(%x: tensor<4x8xf32>, %padding: tensor<4x4xi1>) -> tensor<4x8xf32> {
  %s = kerf.iota dim 0 : tensor<4x4xi64>
  %t = kerf.iota dim 1 : tensor<4x4xi64>
  %two = kerf.splat 2 : tensor<4x4xi64>
  %distance = kerf.elementwise sub %s, %t : tensor<4x4xi64>
  %near = kerf.elementwise lt %distance, %two : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %past = kerf.elementwise le %t, %s : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %band = kerf.elementwise and %near, %past : tensor<4x4xi1>
  %m = kerf.elementwise and %band, %padding : tensor<4x4xi1>
  %o = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %m scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xi1>) -> tensor<4x8xf32>
  return %o : tensor<4x8xf32>
}

// -----

// An additive mask is causal if it adds minus infinity, and stays if it adds a mere penalty.
// CHECK-LABEL: func.func @main
// CHECK: %[[SOFT:.+]] = kerf.elementwise select
// CHECK-NEXT: %[[A:.+]] = kerf.attention "sd,td,te->se" {{.*}} causal :
// CHECK-NEXT: kerf.attention "sd,td,te,st->se" %[[A]], %arg0, %arg0 mask %[[SOFT]] scale {{[^ ]+}} :
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %s = kerf.iota dim 0 : tensor<4x4xi64>
  %t = kerf.iota dim 1 : tensor<4x4xi64>
  %ahead = kerf.elementwise gt %t, %s : (tensor<4x4xi64>, tensor<4x4xi64>) -> tensor<4x4xi1>
  %zero = kerf.splat 0.0 : tensor<4x4xf32>
  %never = kerf.splat neg_inf : tensor<4x4xf32>
  %penalty = kerf.splat -5.0 : tensor<4x4xf32>
  %hard = kerf.elementwise select %ahead, %never, %zero
      : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %soft = kerf.elementwise select %ahead, %penalty, %zero
      : (tensor<4x4xi1>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %a = kerf.attention "sd,td,te,st->se" %x, %x, %x mask %hard scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xf32>) -> tensor<4x8xf32>
  %b = kerf.attention "sd,td,te,st->se" %a, %x, %x mask %soft scale 0.5
      : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x4xf32>) -> tensor<4x8xf32>
  return %b : tensor<4x8xf32>
}

// -----

// A running sum of ones counts from 1, so a gather by it is a slice.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.+]] = kerf.slice %arg0 dim 0 from 1 : (tensor<8x2xf32>) -> tensor<4x2xf32>
// CHECK-NEXT: return %[[Y]]
func.func @main(%table: tensor<8x2xf32>) -> tensor<4x2xf32> {
  %ones = kerf.splat 1 : tensor<4xi64>
  %i = kerf.scan %ones dim 0 : tensor<4xi64>
  %y = kerf.gather "vd,s->sd" %table[%i] : (tensor<8x2xf32>, tensor<4xi64>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// -----

// An iota that runs off the table reads zeros, which no slice does.
// CHECK-LABEL: func.func @main
// CHECK: kerf.gather "vd,s->sd" %arg0
func.func @main(%table: tensor<3x2xf32>) -> tensor<4x2xf32> {
  %i = kerf.iota dim 0 : tensor<4xi64>
  %y = kerf.gather "vd,s->sd" %table[%i] : (tensor<3x2xf32>, tensor<4xi64>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}
