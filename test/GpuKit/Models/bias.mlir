// An encoder's attention, with a bias for each head that the whole batch shares.
func.func @main(%q: tensor<2x192x3x64xf32> {kerf.param = "q"},
                %k: tensor<2x192x3x64xf32> {kerf.param = "k"},
                %v: tensor<2x192x3x64xf32> {kerf.param = "v"},
                %bias: tensor<3x192x192xf32> {kerf.input = "bias"})
    -> tensor<2x192x3x64xf32> {
  %o = kerf.attention "bshd,bthd,bthe,hst->bshe" %q, %k, %v mask %bias scale 0.125
      : (tensor<2x192x3x64xf32>, tensor<2x192x3x64xf32>, tensor<2x192x3x64xf32>, tensor<3x192x192xf32>)
      -> tensor<2x192x3x64xf32>
  return %o : tensor<2x192x3x64xf32>
}
