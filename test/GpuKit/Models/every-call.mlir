// Its training step makes every library call, so its project has the runtime that all of the kit's programs need.
!x = tensor<2x4x16x8xf32>
!order = tensor<2x4x16x8xi64>
func.func @main(%x: !x {kerf.input = "x"}, %k: tensor<4x4x3x3xf32> {kerf.param = "kernel"},
                %stack: tensor<2x8x8xf32> {kerf.param = "stack"}) -> !x {
  %image = kerf.conv "bchw,fcij->bfyx" %x, %k windows "hyi,wxj" stride [1, 1] dilation [1, 1] pad [1, 1]
      : (!x, tensor<4x4x3x3xf32>) -> !x
  %mixed = kerf.attention "bhsd,bhtd,bhte->bhse" %image, %image, %image scale 1.0 : (!x, !x, !x) -> !x
  %order = kerf.argsort %mixed dim 3 : (!x) -> !order
  %sorted = kerf.gather "bhqv,bhqs->bhqs" %mixed[%order] : (!x, !order) -> !x
  %y = kerf.scatter max "bhqs,bhqs->bhqv" %sorted[%order] into %image : (!x, !order, !x) -> !x
  %z = kerf.experts swish %y[%order] * %x with %stack, %stack
      : (!x, !order, !x, tensor<2x8x8xf32>, tensor<2x8x8xf32>) -> !x
  return %z : !x
}
