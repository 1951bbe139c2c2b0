// RUN: kerf-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<8xf32>, %k: tensor<3xf32>) {
  // expected-error @+1 {{needs the window 'hyy' to be three letters of its own, one from each tensor}}
  %y = kerf.conv "h,i->y" %x, %k windows "hyy" stride [1] dilation [1] pad [1]
      : (tensor<8xf32>, tensor<3xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>, %k: tensor<3xf32>) {
  // expected-error @+1 {{needs a stride, a dilation and a pad for each of its 1 windows}}
  %y = kerf.conv "h,i->y" %x, %k windows "hyi" stride [] dilation [1] pad [1]
      : (tensor<8xf32>, tensor<3xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8x2xf32>, %k: tensor<3xf32>) {
  // expected-error @+1 {{has 'c' in one tensor only, and in no window}}
  %y = kerf.conv "hc,i->y" %x, %k windows "hyi" stride [1] dilation [1] pad [1]
      : (tensor<8x2xf32>, tensor<3xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @main(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs a positive stride, and a dilation that is not 0}}
  %y = kerf.unfold %x dim 0 stride 0 dilation 1 pad 0 : (tensor<8xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @main(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs shapes that differ only in that dimension 0 of the image is two}}
  %y = kerf.fold %x dim 0 stride 1 dilation 1 pad 0 : (tensor<4xf32>) -> tensor<8xf32>
  return
}
