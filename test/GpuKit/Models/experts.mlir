// Experts with biases, over several tiles. The choices come from a mask, so no rounding changes
// them: a token takes experts 0 and 1 if it is padding, and 1 and 2 if not. Expert 3 gets none.
!x = tensor<2x200x72xf32>
!chosen = tensor<2x200x2xi64>
!shares = tensor<2x200x2xf32>
!inner = tensor<4x136x72xf32>
!down = tensor<4x72x136xf32>
!bias = tensor<4x136xf32>
func.func @main(%mask: tensor<2x200xi64> {kerf.input = "mask"},
                %x: tensor<2x200x72xf32> {kerf.param = "x"},
                %shares: tensor<2x200x2xf32> {kerf.param = "shares"},
                %gate: tensor<4x136x72xf32> {kerf.param = "gate"},
                %up: tensor<4x136x72xf32> {kerf.param = "up"},
                %down: tensor<4x72x136xf32> {kerf.param = "down"},
                %gateBias: tensor<4x136xf32> {kerf.param = "gate_bias"},
                %upBias: tensor<4x136xf32> {kerf.param = "up_bias"},
                %downBias: tensor<4x72xf32> {kerf.param = "down_bias"})
    -> tensor<2x200x72xf32> {
  %first = kerf.broadcast %mask dims [0, 1] : (tensor<2x200xi64>) -> !chosen
  %next = kerf.iota dim 2 : !chosen
  %chosen = kerf.elementwise add %first, %next : !chosen
  %y = kerf.experts swish %x[%chosen] * %shares with %gate, %up, %down, %gateBias, %upBias, %downBias
      : (!x, !chosen, !shares, !inner, !inner, !down, !bias, !bias, tensor<4x72xf32>) -> !x
  %scale = kerf.splat 0.002 : !x
  %logits = kerf.elementwise mul %y, %scale : !x
  return %logits : !x
}
