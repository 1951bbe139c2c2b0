// Two attentions between sequences of 7 and of 11, with a mask of both.
!short = tensor<1x7x2x4xf32>
!long = tensor<1x11x2x4xf32>
!w = tensor<4x4xf32>
!mask = tensor<7x11xi1>
func.func @main(%a: !short {kerf.input = "a"}, %b: !long {kerf.input = "b"}, %mask: !mask {kerf.input = "mask"},
                %u: !w {kerf.param = "u"}, %v: !w {kerf.param = "v"}) -> !long {
  %x = kerf.einsum "bshd,ed->bshe" %a, %u : (!short, !w) -> !short
  %y = kerf.einsum "bshd,ed->bshe" %b, %v : (!long, !w) -> !long
  %z = kerf.attention "bshd,bthd,bthe,st->bshe" %x, %y, %y mask %mask scale 0.5 : (!short, !long, !long, !mask) -> !short
  %o = kerf.attention "bshd,bthd,bthe->bshe" %y, %z, %x scale 0.5 causal : (!long, !short, !short) -> !long
  return %o : !long
}
