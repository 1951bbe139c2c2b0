// RUN: kerf-opt %s --split-input-file --verify-diagnostics | kerf-opt --split-input-file --canonicalize --cse | FileCheck %s

// Stock passes keep a constraint that is unused, or is like another.
// CHECK-COUNT-2: dist.constraint %arg0 to #dist.layout<[tp, _]> : tensor<16x8xf32>
// CHECK-NEXT:    dist.constraint %arg0 to #dist.layout<[dp * tp]> factors [0, 0] implicit {dist.fixed} : tensor<16x8xf32>
#rows = #dist.layout<[tp, _]>
!t = tensor<16x8xf32>
func.func @f(%x: !t) {
  %0 = dist.constraint %x to #dist.layout<[tp, _]> : !t
  %1 = dist.constraint %x to #rows : tensor<16x8xf32>
  %2 = dist.constraint %x to #dist.layout<[dp * tp]> factors [0, 0] implicit {dist.fixed} : !t
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+2 {{the constraint's layout is for rank 1, but the tensor has rank 2}}
  // expected-note @+1 {{give each dimension its axes, or '_' to keep it whole}}
  %0 = dist.constraint %x to #dist.layout<[tp]> : tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{the constraint's 'factors' must name a dimension of the layout}}
  %0 = dist.constraint %x to #dist.layout<[tp]> factors [0, 1] : tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+2 {{a constraint cannot leave a reduction pending}}
  // expected-note @+1 {{remove the layout's 'sum'}}
  %0 = dist.constraint %x to #dist.layout<[_, _] sum [tp]> : tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+2 {{a constraint uses the axis 'pp', which splits the layers and no tensor}}
  // expected-note @+1 {{use another axis there}}
  %0 = dist.constraint %x to #dist.layout<[pp, _]> : tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{expected a #dist.layout}}
  %0 = dist.constraint %x to [1, 2] : tensor<4x4xf32>
  return
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+2 {{the constraint does not fit the mesh: the mesh has no axis 'dp'}}
  // expected-note @+1 {{its axes are 'tp'}}
  %0 = dist.constraint %x to #dist.layout<[dp, _]> : tensor<4x4xf32>
  return
}
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
func.func @f(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{the constraint does not fit the mesh: axis 'tp' is used twice}}
  %0 = dist.constraint %x to #dist.layout<[tp, tp]> : tensor<4x4xf32>
  return
}
}
