// Two layers with so many tokens that a gather of them goes in halves.
!x = tensor<8x1025x512xf32>
!small = tensor<8x1025x4xf32>
!chosen = tensor<8x1025x1xi64>
!shares = tensor<8x1025x1xf32>
!gate = tensor<4x2x512xf32>
!down = tensor<4x512x2xf32>
!w = tensor<4x512xf32>
func.func @main(%in: !small {kerf.input = "x"}, %widen: !w {kerf.param = "widen"}, %head: !w {kerf.param = "head"},
                %gate0: !gate {kerf.param = "layers.0.gate"}, %down0: !down {kerf.param = "layers.0.down"},
                %gate1: !gate {kerf.param = "layers.1.gate"}, %down1: !down {kerf.param = "layers.1.down"}) -> !small {
  %x = kerf.einsum "bse,ed->bsd" %in, %widen : (!small, !w) -> !x
  %order = kerf.argsort %in dim 2 : (!small) -> tensor<8x1025x4xi64>
  %chosen = kerf.slice %order dim 2 from 0 : (tensor<8x1025x4xi64>) -> !chosen
  %first = kerf.slice %x dim 2 from 0 : (!x) -> !shares
  %shares = kerf.elementwise sigmoid %first : !shares
  %mixed = kerf.experts swish %x[%chosen] * %shares with %gate0, %down0 {kerf.scope = "layers.0"}
      : (!x, !chosen, !shares, !gate, !down) -> !x
  %y = kerf.elementwise add %x, %mixed {kerf.scope = "layers.0"} : !x
  %again = kerf.experts swish %y[%chosen] * %shares with %gate1, %down1 {kerf.scope = "layers.1"}
      : (!x, !chosen, !shares, !gate, !down) -> !x
  %z = kerf.elementwise add %y, %again {kerf.scope = "layers.1"} : !x
  %out = kerf.einsum "bsd,ed->bse" %z, %head : (!x, !w) -> !small
  return %out : !small
}
