// Without kerf-reshard, the sum would never be completed.
// RUN: kerf-opt %s --verify-diagnostics --kerf-propagate --kerf-localize
module attributes {dist.mesh = #dist.mesh<tp = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #dist.layout<[tp]>}) -> tensor<f32> {
    // expected-error @+1 {{'kerf.reduce' gives [] sum [tp], not []}}
    %y = kerf.reduce sum %x dims [0] : (tensor<8xf32>) -> tensor<f32>
    return %y : tensor<f32>
  }
}
