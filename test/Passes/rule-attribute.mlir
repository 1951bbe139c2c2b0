// RUN: kerf-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics \
// RUN:   --kerf-parallelize | FileCheck %s --implicit-check-not=all_gather

// A summed letter that does not divide is masked, and its sum is completed.
// CHECK-LABEL: @main
// CHECK: %[[X:.*]] = dist.mask
// CHECK: %[[TERMS:.*]] = "my.distance"(%[[X]], {{.*}} (tensor<2x3xf32>, tensor<6x3xf32>) -> tensor<2x6xf32>
// CHECK: dist.all_reduce %[[TERMS]] over [b]
module attributes {dist.mesh = #dist.mesh<a = 2, b = 2>} {
  func.func @main(%x: tensor<4x5xf32> {dist.layout = #dist.layout<[a, b]>}, %c: tensor<6x5xf32>) -> tensor<4x6xf32> {
    %e = kerf.elementwise exp %x : tensor<4x5xf32>
    %d = "my.distance"(%e, %c) {kerf.rule = {spec = "nd,md->nm", sum = "d"}} : (tensor<4x5xf32>, tensor<6x5xf32>) -> tensor<4x6xf32>
    %r = kerf.elementwise sqrt %d : tensor<4x6xf32>
    return %r : tensor<4x6xf32>
  }
}

// -----

// CHECK-LABEL: @main
// CHECK: "my.top"{{.*}} (tensor<2x9xf32>) -> (tensor<2x3xf32>, tensor<2x3xi64>)
module attributes {dist.mesh = #dist.mesh<a = 2>} {
  func.func @main(%x: tensor<4x9xf32> {dist.layout = #dist.layout<[a, _]>}) -> (tensor<4x3xf32>, tensor<4x3xi64>) {
    %t:2 = "my.top"(%x) {kerf.rule = {spec = "nv->nk,nk", whole = "vk"}} : (tensor<4x9xf32>) -> (tensor<4x3xf32>, tensor<4x3xi64>)
    return %t#0, %t#1 : tensor<4x3xf32>, tensor<4x3xi64>
  }
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+2 {{'kerf.rule' of 'my.op' is malformed: a result lacks 'v'}}
  // expected-note @+1 {{list it in 'sum', 'max' or 'whole'}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->n"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+2 {{'v' has the sizes 9 and 4}}
  // expected-note @+1 {{a letter of its own}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->v", sum = "n"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+1 {{its 'spec' lists 2 operands, but the op has 1}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv,v->n", sum = "v"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+1 {{'n' is not one letter for each dimension of tensor<4x9xf32>}}
  %y = "my.op"(%x) {kerf.rule = {spec = "n->n"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+2 {{it has no key 'summ'}}
  // expected-note @+1 {{'sum'}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->n", summ = "v"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+1 {{'v' is listed twice}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->n", sum = "v", max = "v"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+1 {{'linear' is 'yes', and must be 'joint' or 'separate'}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->n", sum = "v", linear = "yes"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4x9xf32>) {
  // expected-error @+1 {{is reduced, but every result has it}}
  %y = "my.op"(%x) {kerf.rule = {spec = "nv->n", sum = "nv"}} : (tensor<4x9xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error @+2 {{would replace the op's own rule}}
  // expected-note @+1 {{remove the attribute}}
  %y = kerf.elementwise exp %x {kerf.rule = {spec = "n->n"}} : tensor<4xf32>
  return
}
