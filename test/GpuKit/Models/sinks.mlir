// Attention with a sink for each head, a soft cap and a window.
!x = tensor<2x192x3x64xf32>
func.func @main(%q: tensor<2x192x3x64xf32> {kerf.param = "q"},
                %k: tensor<2x192x3x64xf32> {kerf.param = "k"},
                %v: tensor<2x192x3x64xf32> {kerf.param = "v"},
                %sinks: tensor<3xf32> {kerf.param = "sinks"})
    -> tensor<2x192x3x64xf32> {
  %o = kerf.attention "bshd,bthd,bthe,h->bshe" %q, %k, %v scale 0.125 causal window 70 sinks %sinks
      {kerf.soft_cap = 2.0} : (!x, !x, !x, tensor<3xf32>) -> !x
  return %o : !x
}
