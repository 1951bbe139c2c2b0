// A mixture's routed experts. Part of KerfOps.td.

def Kerf_ExpertsOp
    : Kerf_FactorOp<"experts",
        [Kerf_Composite, Kerf_GradientWith<["hasGradient"]>, Kerf_CostWith<["getFlops"]>,
         Kerf_LibraryCallWith<["fitsLibrary"]>, AllTypesMatch<["input", "result"]>], ["localize"]> {
  let summary = "For each token, the weighted sum of the experts that it chose";
  let description = [{
    Dispatch, grouped matmuls and combine, as one op. `input` is [tokens..., d], and `chosen` and
    `shares` are [tokens..., k]. The result is the sum over `k` of the share times the output of
    the chosen expert. A choice that names no expert adds nothing, and no other is dropped.

    An expert computes `down(activation(gate(x)) * (up(x) + shift))`. The `layers` are the stacked
    matrices gate[e,f,d], up[e,f,d] and down[e,d,f], and then either no biases, or gate[e,f],
    up[e,f] and down[e,d]. Without an up layer, that factor is 1. With `transposed`, each matrix
    has its two dimensions exchanged. `swish` is `x * sigmoid(slope * x)`. A `limit` other than 0
    clamps the gate from above, and the up layer from both sides.

    If the experts or `f` are split, each rank needs all the tokens of its group, and the result is
    a pending sum. `kerf-localize` then makes `chosen` count from the rank's first expert, and sets
    `total` to the number on all ranks. `link` pairs the op with its gradient, which reads the
    products that it kept.

    ```mlir
    %y = kerf.experts swish %x[%chosen] * %shares with %gate, %up, %down
        : (tensor<8x16x32xf32>, tensor<8x16x2xi64>, tensor<8x16x2xf32>, tensor<4x64x32xf32>,
           tensor<4x64x32xf32>, tensor<4x32x64xf32>) -> tensor<8x16x32xf32>
    ```
  }];
  let arguments = !con((ins Kerf_FloatTensor:$input, Kerf_IndexTensor:$chosen, Kerf_FloatTensor:$shares,
                            Variadic<Kerf_FloatTensor>:$layers),
                       Kerf_ExpertAttributes, (ins OptionalAttr<AnyAttr>:$link));
  let assemblyFormat = !strconcat("$activation $input `[` $chosen `]` `*` $shares `with` $layers",
      Kerf_ExpertFormat, "attr-dict `:` functional-type(operands, results)");
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "::mlir::Value":$chosen, "::mlir::Value":$shares,
      "::mlir::ValueRange":$layers, "const ::kerf::rt::Gating &":$gating, "bool":$transposed)>];
}

def Kerf_ExpertsGradOp
    : Kerf_Op<"experts_grad", [Kerf_CostWith<["getFlops"]>, Kerf_Export, Kerf_LibraryCall,
        AllTypesMatch<["input", "out_grad", "input_grad"]>, AllTypesMatch<["shares", "shares_grad"]>],
        ["localize"]> {
  let summary = "The gradients of the input, the shares and the layers of `kerf.experts`";
  let description = "If no layer's gradient is used, none is computed.";
  let arguments = !con((ins Kerf_FloatTensor:$input, Kerf_IndexTensor:$chosen, Kerf_FloatTensor:$shares,
                            Kerf_FloatTensor:$out_grad, Variadic<Kerf_FloatTensor>:$layers),
                       Kerf_ExpertAttributes, (ins OptionalAttr<AnyAttr>:$link));
  let results = (outs Kerf_FloatTensor:$input_grad, Kerf_FloatTensor:$shares_grad,
                      Variadic<Kerf_FloatTensor>:$layer_grads);
  let assemblyFormat = !strconcat("$activation $input `[` $chosen `]` `*` $shares `,` $out_grad `with` $layers",
      Kerf_ExpertFormat, "attr-dict `:` functional-type(operands, results)");
}
