// A strided stem, a depthwise layer, a dense one with uneven padding and a transposed one.
!image = tensor<4x3x45x45xf32>
!wide = tensor<4x32x23x23xf32>
!small = tensor<4x40x12x12xf32>
!large = tensor<4x24x24x16xf32>
func.func @main(%x: tensor<4x3x45x45xf32> {kerf.input = "x"},
                %a: tensor<32x3x3x3xf32> {kerf.param = "stem"},
                %b: tensor<32x7x7xf32> {kerf.param = "depthwise"},
                %c: tensor<3x3x32x40xf32> {kerf.param = "dense"},
                %d: tensor<40x16x2x2xf32> {kerf.param = "up"})
    -> tensor<4x24x24x16xf32> {
  %0 = kerf.conv "bchw,fcij->bfyx" %x, %a windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [1, 1]
      : (!image, tensor<32x3x3x3xf32>) -> !wide
  %1 = kerf.norm %0 dims [2, 3] eps 1.0e-5 : !wide
  %2 = kerf.conv "bghw,gij->bgyx" %1, %b windows "hyi,wxj" stride [1, 1] dilation [1, 1] pad [3, 3]
      : (!wide, tensor<32x7x7xf32>) -> !wide
  %3 = kerf.conv "bchw,ijcf->bfyx" %2, %c windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [0, 0]
      : (!wide, tensor<3x3x32x40xf32>) -> !small
  %4 = kerf.conv "bfyx,fcij->bhwc" %3, %d windows "hyi,wxj" stride [2, 2] dilation [1, 1] pad [0, 0]
      : (!small, tensor<40x16x2x2xf32>) -> !large
  %5 = kerf.norm %4 dims [3] eps 1.0e-5 : !large
  return %5 : !large
}
