// RUN: kerf-opt %s --split-input-file --kerf-verify-layouts --verify-diagnostics

// A right program, for contrast. All the others would compute something else than the model.
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    %n = kerf.elementwise neg %p {dist.layout = #dist.layout<[] sum [tp]>} : tensor<f32>
    %y = dist.all_reduce %n over [tp] : tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>},
                  %y: tensor<8xf32>) -> tensor<8xf32> {
    // expected-error @+1 {{'kerf.elementwise' has a tensor in [_], which disagrees with an earlier operand}}
    %z = kerf.elementwise add %x, %y {dist.layout = #dist.layout<[tp]>} : tensor<8xf32>
    return %z : tensor<8xf32>
  }
}

// -----

// The order of nested axes matters.
module attributes {dist.mesh = #dist.mesh<x = 2, y = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[x * y]>}) -> tensor<8xf32> {
    // expected-error @+1 {{disagrees with an earlier operand}}
    %y = kerf.elementwise exp %x {dist.layout = #dist.layout<[y * x]>} : tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

// A forgotten pending sum.
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    // expected-error @+1 {{'kerf.reduce' gives [] sum [tp], not []}}
    %y = kerf.reduce sum %x dims [0] : (tensor<8xf32>) -> tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    // expected-error @+1 {{'func.return' gives [] sum [tp] as result 0, which must be []}}
    return %p : tensor<f32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    // expected-error @+1 {{is not linear in an operand that is [] sum [tp]}}
    %y = kerf.elementwise exp %p {dist.layout = #dist.layout<[] sum [tp]>} : tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

// The square of a sum is not the sum of the squares.
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    // expected-error @+1 {{is not linear in an operand}}
    %y = kerf.elementwise mul %p, %p {dist.layout = #dist.layout<[] sum [tp]>} : tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>},
                  %bias: tensor<f32>) -> tensor<f32> {
    %p = kerf.reduce sum %x dims [0] {dist.layout = #dist.layout<[] sum [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    // expected-error @+1 {{would count an operand once for each rank}}
    %y = kerf.elementwise add %bias, %p {dist.layout = #dist.layout<[] sum [tp]>} : tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

// A maximum completed as a sum.
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    %p = kerf.reduce max %x dims [0] {dist.layout = #dist.layout<[] max [tp]>}
        : (tensor<8xf32>) -> tensor<f32>
    // expected-error @+1 {{'dist.all_reduce' does not turn [] max [tp] into []}}
    %y = dist.all_reduce %p over [tp] : tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

// An all-reduce too many.
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
    // expected-error @+1 {{'dist.all_reduce' does not turn [_] into [_]}}
    %y = dist.all_reduce %x over [tp] : tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

// Gathering the major axis first would interleave the pieces.
module attributes {dist.mesh = #dist.mesh<x = 2, y = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[x * y]>}) -> tensor<8xf32> {
    // expected-error @+1 {{'dist.all_gather' does not turn}}
    %y = dist.all_gather %x over [x] dim 0 {dist.layout = #dist.layout<[y]>} : tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

// A permute that moves nothing.
module attributes {dist.mesh = #dist.mesh<x = 2, y = 2>} {
  func.func @main(%x: tensor<4x4xf32> {dist.layout = #dist.layout<[x, y]>}) -> tensor<4x4xf32> {
    // expected-error @+1 {{'dist.permute' does not turn [x, y] into [y, x]}}
    %y = dist.permute %x over [x, y] to [x, y] {dist.layout = #dist.layout<[y, x]>}
        : tensor<4x4xf32>
    return %y : tensor<4x4xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<8xf32> {
    // expected-error @+1 {{'kerf.scan' cannot work on a tensor in [tp]}}
    %y = kerf.scan %x dim 0 {dist.layout = #dist.layout<[tp]>} : tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<8x8xf32> {
    // expected-error @+1 {{has one axis on two unrelated dimensions}}
    %y = kerf.einsum "i,j->ij" %x, %x {dist.layout = #dist.layout<[tp, _]>}
        : (tensor<8xf32>, tensor<8xf32>) -> tensor<8x8xf32>
    return %y : tensor<8x8xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<8xf32> {
    // expected-error @+1 {{'tensor.bitcast' has no sharding rule, but one of its tensors is [tp]}}
    %y = tensor.bitcast %x : tensor<8xf32> to tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  // expected-error @+1 {{an argument cannot have a pending reduction}}
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[_] sum [tp]>}) {
    return
  }
}

// -----

// A maximum of replicas changes nothing, but one of different pieces does.
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>})
      -> (tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) {
    %y = dist.all_reduce %x over [dp] by max {dist.layout = #dist.layout<[tp]>} : tensor<8xf32>
    // expected-error @+1 {{does not turn [tp] into [tp]}}
    %z = dist.all_reduce %y over [tp] by max {dist.layout = #dist.layout<[tp]>} : tensor<8xf32>
    return %z : tensor<8xf32>
  }
}
