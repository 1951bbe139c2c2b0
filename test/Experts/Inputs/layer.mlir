// 64 tokens choose 2 of 4 experts. The router's bias has a say in the choices alone.
!x = tensor<4x16x8xf32>
!scores = tensor<4x16x4xf32>
!order = tensor<4x16x4xi64>
!chosen = tensor<4x16x2xi64>
!shares = tensor<4x16x2xf32>
!inner = tensor<4x24x8xf32>
!down = tensor<4x8x24xf32>
func.func @main(%x: !x {kerf.input = "x"}, %router: tensor<4x8xf32> {kerf.param = "router"},
                %bias: tensor<4xf32> {kerf.param = "bias"}, %gate: !inner {kerf.param = "gate"},
                %up: !inner {kerf.param = "up"}, %down: !down {kerf.param = "down"}) -> !x {
  %scores = kerf.einsum "bsd,ed->bse" %x, %router : (!x, tensor<4x8xf32>) -> !scores
  %biases = kerf.broadcast %bias dims [2] : (tensor<4xf32>) -> !scores
  %merits = kerf.elementwise add %scores, %biases : !scores
  %order = kerf.argsort %merits dim 2 : (!scores) -> !order
  %chosen = kerf.slice %order dim 2 from 2 : (!order) -> !chosen
  %shares = kerf.gather "bse,bsk->bsk" %scores[%chosen] : (!scores, !chosen) -> !shares
  %y = kerf.experts swish %x[%chosen] * %shares with %gate, %up, %down {kerf.scope = "experts"}
      : (!x, !chosen, !shares, !inner, !inner, !down) -> !x
  return %y : !x
}
