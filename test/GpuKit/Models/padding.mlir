// A decoder's attention over padded sequences, with grouped heads and a length that ends mid-tile.
func.func @main(%q: tensor<2x200x2x2x64xf32> {kerf.param = "q"},
                %k: tensor<2x200x2x64xf32> {kerf.param = "k"},
                %v: tensor<2x200x2x64xf32> {kerf.param = "v"},
                %real: tensor<2x200xi64> {kerf.input = "attention_mask"})
    -> tensor<2x200x2x2x64xf32> {
  %zero = kerf.splat 0 : tensor<2x200xi64>
  %mask = kerf.elementwise ne %real, %zero : (tensor<2x200xi64>, tensor<2x200xi64>) -> tensor<2x200xi1>
  %o = kerf.attention "bshgd,bthd,bthe,bt->bshge" %q, %k, %v mask %mask scale 0.125 causal
      : (tensor<2x200x2x2x64xf32>, tensor<2x200x2x64xf32>, tensor<2x200x2x64xf32>, tensor<2x200xi1>)
      -> tensor<2x200x2x2x64xf32>
  return %o : tensor<2x200x2x2x64xf32>
}
