// RUN: kerf-opt %s --split-input-file --kerf-verify-layouts --verify-diagnostics

#split = #dist.layout<[x]>
module attributes {dist.mesh = #dist.mesh<x = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #split}, %k: tensor<3xf32>)
      -> (tensor<8xf32> {dist.layout = #split}) {
    // expected-error @+1 {{slides a window along dimension 0 of a tensor in [x], which has no halo}}
    %y = kerf.conv "h,i->y" %x, %k windows "hyi" stride [1] dilation [1] pad [1]
        {dist.layout = #split} : (tensor<8xf32>, tensor<3xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

#split = #dist.layout<[x]>
module attributes {dist.mesh = #dist.mesh<x = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #split}, %k: tensor<3xf32>)
      -> (tensor<8xf32> {dist.layout = #split}) {
    // expected-error @+1 {{must have one reader, whose window is the one that it describes}}
    %h = dist.halo %x over [x] dim 0 for 8 stride 1 from -1 to 0 {dist.layout = #split} : tensor<8xf32>
    %y = kerf.conv "h,i->y" %h, %k windows "hyi" stride [1] dilation [1] pad [1]
        {dist.layout = #split} : (tensor<8xf32>, tensor<3xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
}

// -----

#split = #dist.layout<[x]>
module attributes {dist.mesh = #dist.mesh<x = 2>} {
  func.func @main(%x: tensor<8xf32> {dist.layout = #split})
      -> (tensor<8xf32> {dist.layout = #split}) {
    // expected-error @+1 {{must have one reader, whose window is the one that it describes}}
    %h = dist.halo %x over [x] dim 0 for 8 stride 1 from -1 to 1 {dist.layout = #split} : tensor<8xf32>
    return %h : tensor<8xf32>
  }
}
