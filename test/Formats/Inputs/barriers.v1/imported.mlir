!h = tensor<4x4x8xf32>
!f = tensor<4x4x16xf32>
!up = tensor<16x8xf32>
!down = tensor<8x16xf32>
module attributes {kerf.version = 1} {
  func.func @main(%x: !h {kerf.input = "x"}, %up: !up {kerf.param = "layers.0.up"},
                  %down: !down {kerf.param = "layers.0.down"}, %head: !up {kerf.param = "layers.1.head"})
      -> (!f {kerf.output = "logits"}) {
    %a = kerf.einsum "bsd,fd->bsf" %x, %up : (!h, !up) -> !f loc("layers.0.up")
    %t = kerf.elementwise tanh %a : !f loc("layers.0")
    %b = kerf.barrier %t id 7 : !f loc("layers.0")
    %h = kerf.einsum "bsf,df->bsd" %b, %down : (!f, !down) -> !h loc("layers.0.down")
    %y = kerf.einsum "bsd,vd->bsv" %h, %head : (!h, !up) -> !f loc("layers.1.head")
    return %y : !f
  }
}
