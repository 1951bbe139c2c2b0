// A strided convolution, a dilated depthwise one, a max pool and a transposed convolution. No size
// divides by the meshes that the tests use.
!image = tensor<2x3x23x10xf32>
!wide = tensor<2x5x12x5xf32>
!windows = tensor<2x5x6x3x5xf32>
!pooled = tensor<2x5x6x5xf32>
!large = tensor<2x4x19x5xf32>
func.func @main(%x: !image {kerf.input = "x"},
                %a: tensor<5x3x3x3xf32> {kerf.param = "stem.weight"},
                %b: tensor<5x5x3xf32> {kerf.param = "depthwise.weight"},
                %c: tensor<5x4x4x1xf32> {kerf.param = "up.weight"}) -> !large {
  %0 = kerf.conv "bchw,fcij->bfyx" %x, %a windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [1, 1]
      {kerf.scope = "stem"} : (!image, tensor<5x3x3x3xf32>) -> !wide
  %1 = kerf.elementwise tanh %0 : !wide
  %2 = kerf.conv "bghw,gij->bgyx" %1, %b windows "hyi,wxj" stride [1, 1] dilation [2, 1] pad [4, 1]
      {kerf.scope = "depthwise"} : (!wide, tensor<5x5x3xf32>) -> !wide
  %3 = kerf.elementwise add %1, %2 : !wide
  %4 = kerf.unfold %3 dim 2 stride 2 dilation 1 pad 1 {kerf.scope = "pool"} : (!wide) -> !windows
  %5 = kerf.reduce max %4 dims [3] : (!windows) -> !pooled
  %6 = kerf.conv "bfyx,fcij->bchw" %5, %c windows "hyi,wxj" stride [3, 1] dilation [1, 1] pad [0, 0]
      {kerf.scope = "up"} : (!pooled, tensor<5x4x4x1xf32>) -> !large
  return %6 : !large
}
