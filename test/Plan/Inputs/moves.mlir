// A layout map for x and y makes this any change of layout.
func.func @main(%x: tensor<64x64xf32> {kerf.input = "x"}) -> (tensor<64x64xf32> {kerf.output = "y"}) {
  %y = kerf.elementwise neg %x : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}
