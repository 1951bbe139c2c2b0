// RUN: kerf-opt %s --split-input-file --verify-diagnostics --kerf-verify-padding

// A file's padding is zeros, which will do for a sum and not for a maximum.
#split = #dist.layout<[tp]>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<3xf32> {dist.layout = #split, dist.shape = array<i64: 5>}) attributes {dist.local} {
    %sum = kerf.reduce sum %x dims [0] : (tensor<3xf32>) -> tensor<f32>
    %masked = dist.mask %x dim 0 of 5 over [tp] for max : tensor<3xf32>
    %right = kerf.reduce max %masked dims [0] : (tensor<3xf32>) -> tensor<f32>
    // expected-error @+1 {{reads the padding of dimension 0 of operand 0, which is not masked for max}}
    %wrong = kerf.reduce max %x dims [0] : (tensor<3xf32>) -> tensor<f32>
    return
  }
}

// -----

// The exp does not say that it has padding, but its operand has.
#split = #dist.layout<[tp]>
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<3xf32> {dist.layout = #split, dist.shape = array<i64: 5>}) attributes {dist.local} {
    %e = kerf.elementwise exp %x : tensor<3xf32>
    // expected-error @+1 {{reads the padding of dimension 0 of operand 0, which is not masked for sum}}
    %sum = kerf.reduce sum %e dims [0] : (tensor<3xf32>) -> tensor<f32>
    return
  }
}

// -----

#split = #dist.layout<[tp]>
module attributes {dist.mesh = #dist.mesh<dp = 2, tp = 2>} {
  func.func @main(%x: tensor<3xf32> {dist.layout = #split, dist.shape = array<i64: 5>}) attributes {dist.local} {
    // expected-error @+1 {{is for 5 indices over dp, but dimension 0 is 5 over tp}}
    %masked = dist.mask %x dim 0 of 5 over [dp] for sum : tensor<3xf32>
    return
  }
}
