// The positions are embedded, but every query sees all the keys before it.
!ids = tensor<1x8xi64>
!x = tensor<1x8x4xf32>
!w = tensor<16x4xf32>
func.func @main(%ids: !ids {kerf.input = "input_ids"}, %positions: !ids {kerf.input = "position_ids"},
                %words: !w {kerf.param = "words"}, %places: !w {kerf.param = "places"}) -> !x {
  %a = kerf.gather "vd,bs->bsd" %words[%ids] : (!w, !ids) -> !x
  %b = kerf.gather "vd,bs->bsd" %places[%positions] : (!w, !ids) -> !x
  %y = kerf.attention "bsd,btd,bte->bse" %a, %b, %a scale 0.5 causal : (!x, !x, !x) -> !x
  return %y : !x
}
