// The ops that only a training step needs. Part of KerfOps.td.

def Kerf_DetachOp
    : Kerf_FactorOp<"detach", [Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_Export, Kerf_SameType]> {
  let summary = "Returns its input, and passes no gradient back";
  let description = [{
    ```mlir
    %frozen = kerf.detach %x : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input);
  let assemblyFormat = "$input attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def Kerf_DropoutOp : Kerf_FactorOp<"dropout", [Kerf_Legalize, Kerf_Export, Kerf_SameType]> {
  let summary = "In a training step, zeroes each element with probability `rate`, and scales the rest";
  let description = [{
    Whether an element is kept depends only on the step's key, the op's `stream` and the element's
    index in the whole tensor. `kerf-number-dropouts` gives a stream to each op that has none.
    Outside training, the op returns its input.

    ```mlir
    %y = kerf.dropout %x rate 1.0e-1 : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_FloatTensor:$input, F64Attr:$rate, OptionalAttr<I64Attr>:$stream);
  let assemblyFormat = "$input `rate` $rate (`stream` $stream^)? attr-dict `:` type($result)";
  let builders = [OpBuilder<(ins "::mlir::Value":$input, "::mlir::FloatAttr":$rate), [{
    build($_builder, $_state, input.getType(), input, rate, ::mlir::IntegerAttr());
  }]>];
}

def Kerf_BarrierOp : Kerf_Op<"barrier", [Kerf_Gradient, Kerf_SameType]> {
  let summary = "Returns its input, complete, as a value that no other is known to equal";
  let description = [{
    Two barriers with different `id`s are never merged, so what is computed or gathered from one is
    not shared with the other. That is how recomputation and FSDP's second gather stay apart from
    the first. A barrier costs nothing at run time.

    ```mlir
    %again = kerf.barrier %x id 7 : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$id);
  let assemblyFormat = "$input `id` $id attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def Kerf_ScatterAddOp
    : Kerf_Op<"scatter_add", [Kerf_Cost, Kerf_Legalize, Kerf_LibraryCall, Kerf_Export], ["localize"]> {
  let summary = "Adds each update to the element of a table of zeros that its indices name";
  let description = [{
    The gradient of `kerf.gather`, whose spec it has with the table and the result exchanged. An
    index outside the table is dropped.

    ```mlir
    %t = kerf.scatter_add "bsd,bs->vd" %e[%ids] : (tensor<8x16x32xf32>, tensor<8x16xi64>) -> tensor<101x32xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_FloatTensor:$updates, Variadic<Kerf_IndexTensor>:$indices);
  let assemblyFormat = "$spec $updates `[` $indices `]` attr-dict `:` functional-type(operands, results)";
}

def Kerf_AttentionGradOp
    : Kerf_Op<"attention_grad", [Kerf_CostWith<["getFlops"]>, Kerf_Export, AttrSizedOperandSegments,
        Kerf_LibraryCallWith<["takesView", "copyOperand", "writesViews", "getResidualSource"]>]> {
  let summary = "The gradients of attention's query, key and value";
  let description = [{
    All tensors have the same batch dimensions, followed by query[s,d], key[t,d], value[t,e],
    out[s,e], out_grad[s,e], mask[s,t] and row_state[s]. A key head that several queries share is
    broadcast first, and its gradient is summed afterwards.
  }];
  let arguments = (ins Kerf_FloatTensor:$query, Kerf_FloatTensor:$key, Kerf_FloatTensor:$value,
                       Kerf_FloatTensor:$out, Kerf_FloatTensor:$out_grad, Optional<Kerf_Tensor>:$mask,
                       Optional<Kerf_IndexTensor>:$row_state, F64Attr:$scale, UnitAttr:$causal,
                       DefaultValuedAttr<Kerf_Int, "0">:$window, OptionalAttr<F64Attr>:$dropout);
  let results = (outs Kerf_FloatTensor:$query_grad, Kerf_FloatTensor:$key_grad, Kerf_FloatTensor:$value_grad);
  let assemblyFormat = [{
    $query `,` $key `,` $value `,` $out `,` $out_grad (`mask` $mask^)? `scale` $scale
    (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)? (`row_state` $row_state^)?
    attr-dict `:` functional-type(operands, results)
  }];
}
