// RUN: kerf-opt %s --split-input-file --verify-diagnostics

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{a layout of 2 dimensions is on a tensor of 1}}
  func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp, _]>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{axis 'tp' is used twice}}
  func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp] sum [tp]>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{axis 'tp' of size 4 has no part of size 3 by 1}}
  func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp(3 by 1)]>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{a part of an axis needs positive numbers}}
  func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp(2 by 0)]>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{'dist.layout' must be a #dist.layout, on a tensor}}
  func.func private @f(f32 {dist.layout = #dist.layout<[]>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{'dist.shape' belongs in a local function}}
  func.func private @f(tensor<4xf32> {dist.shape = array<i64: 4, 4>})
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 4>} {
  // expected-error @+1 {{'dist.shape' must be a shape that 'dist.layout' cuts into shards of}}
  func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp]>, dist.shape = array<i64: 17>})
      attributes {dist.local}
}

// -----

// expected-error @+2 {{the mesh has no axis 'tp'}}
// expected-note @+1 {{give the module a dist.mesh}}
func.func private @f(tensor<4xf32> {dist.layout = #dist.layout<[tp]>})

// -----

func.func @f() {
  // expected-error @+1 {{'dist.layout' needs one layout for each result}}
  return {dist.layout = #dist.layout<[]>}
}

// -----

// expected-error @+1 {{unknown attribute 'dist.mesh'; here the attributes are dist.local, dist.rank}}
func.func private @f() attributes {dist.mesh = #dist.mesh<tp = 2>}

// -----

// expected-error @+1 {{mesh axis 'tp' is given twice}}
module attributes {dist.mesh = #dist.mesh<tp = 2, tp = 2>} {
}

// -----

// expected-error @+1 {{mesh axis 'tp' has size -1}}
module attributes {dist.mesh = #dist.mesh<tp = -1>} {
}

// -----

// expected-error @+1 {{axis 'tp' takes the mesh past}}
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 9223372036854775807>} {
}

// -----

// expected-error @+1 {{'dist.stage' must be an i64 below}}
func.func private @f(tensor<4xf32> {dist.stage = -1})

// -----

// expected-error @+1 {{'dist.roles' must be a dictionary}}
module attributes {dist.roles = ["dp"]} {
}

// -----

func.func @f() {
  // expected-error @+1 {{'exec.notes' must be a dictionary}}
  return {exec.notes = 1}
}
