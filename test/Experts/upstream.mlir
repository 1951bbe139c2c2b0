// LLVM's own tools run the decompositions, which the library calls must match on any layout. Of the
// choices 0 to 3, the last names no expert.
// RUN: %python %S/../Upstream/Inputs/agree.py %s --seeds 1

!x = tensor<5x2xf32>
!chosen = tensor<5x1xi64>
!shares = tensor<5x1xf32>
!in = tensor<3x2x4xf32>
!out = tensor<3x4x2xf32>
!inner = tensor<3x4xf32>
!outer = tensor<3x2xf32>
!q = tensor<3x2x4xf32>
func.func @main(%x: !x {kerf.input = "x"}, %chosen: !chosen {kerf.input = "index"}, %shares: !shares {kerf.input = "shares"},
                %gate: !in {kerf.input = "gate"}, %up: !in {kerf.input = "up"}, %down: !out {kerf.input = "down"},
                %gateBias: !inner {kerf.input = "gate_bias"}, %upBias: !inner {kerf.input = "up_bias"},
                %downBias: !outer {kerf.input = "down_bias"})
    -> (!x {kerf.output = "y"}, !x {kerf.output = "dx"}, !shares {kerf.output = "dshares"}, !in {kerf.output = "dgate"},
        !in {kerf.output = "dup"}, !out {kerf.output = "ddown"}, !inner {kerf.output = "dgate_bias"},
        !inner {kerf.output = "dup_bias"}, !outer {kerf.output = "ddown_bias"},
        !q {kerf.output = "dq"}, !q {kerf.output = "dk"}, !q {kerf.output = "dv"}, !outer {kerf.output = "dsinks"}) {
  %y = kerf.experts swish %x[%chosen] * %shares with %gate, %up, %down, %gateBias, %upBias, %downBias
      transposed slope 1.7 limit 1.3 shift 1.0 : (!x, !chosen, !shares, !in, !in, !out, !inner, !inner, !outer) -> !x
  %g:8 = kerf.experts_grad swish %x[%chosen] * %shares, %x with %gate, %up, %down, %gateBias, %upBias, %downBias
      transposed slope 1.7 limit 1.3 shift 1.0 : (!x, !chosen, !shares, !x, !in, !in, !out, !inner, !inner, !outer)
      -> (!x, !shares, !in, !in, !out, !inner, !inner, !outer)

  %o = kerf.attention "bsd,btd,bte,bs->bse" %gate, %up, %up scale 0.5 sinks %downBias {kerf.soft_cap = 1.5}
      : (!q, !q, !q, !outer) -> !q
  %a:4 = kerf.attention_grad %gate, %up, %up, %o, %gate scale 0.5 sinks %downBias {kerf.soft_cap = 1.5}
      : (!q, !q, !q, !q, !q, !outer) -> (!q, !q, !q, !outer)
  return %y, %g#0, %g#1, %g#2, %g#3, %g#4, %g#5, %g#6, %g#7, %a#0, %a#1, %a#2, %a#3
      : !x, !x, !shares, !in, !in, !out, !inner, !inner, !outer, !q, !q, !q, !outer
}
