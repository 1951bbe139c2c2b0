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

class Kerf_BarrierOp<string mnemonic>
    : Kerf_Op<mnemonic, [Kerf_Barrier, Kerf_Gradient, Kerf_SameType]> {
  let hasVerifier = 0;
}

def Kerf_RematOp : Kerf_BarrierOp<"remat"> {
  let summary = "Returns its input, for one block's backward pass to compute from again";
  let description = [{
    Rematerialization repeats ops of the forward pass, and CSE would merge each with its original.
    The repeats read their operands through this op, so they stay apart from the forward pass and
    from those of other blocks. It costs nothing at run time.

    ```mlir
    %again = kerf.remat %x block 7 : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$block);
  let assemblyFormat = "$input `block` $block attr-dict `:` type($result)";
}

def Kerf_FenceOp : Kerf_BarrierOp<"fence"> {
  let summary = "Returns its input, complete, as a value that no rewrite looks through";
  let description = [{
    A pending sum is completed before a fence, and what is computed from the fence is not merged
    with what is computed from its input. Two fences of one value are merged, unless they have
    different tags. A fence costs nothing at run time.

    ```mlir
    %total = kerf.fence %count : tensor<i64>
    %apart = kerf.fence %x tag 7 : tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, OptionalAttr<Kerf_Int>:$tag);
  let assemblyFormat = "$input (`tag` $tag^)? attr-dict `:` type($result)";
  let builders = [OpBuilder<(ins "::mlir::Value":$input), [{
    build($_builder, $_state, input.getType(), input, ::mlir::IntegerAttr());
  }]>];
}

def Kerf_AttentionGradOp
    : Kerf_Op<"attention_grad", [Kerf_CostWith<["getFlops"]>, Kerf_Export, AttrSizedOperandSegments,
        Kerf_LibraryCallWith<["takesView", "copyOperand", "writesViews", "getResidualSource"]>]> {
  let summary = "The gradients of attention's query, key and value";
  let description = [{
    All tensors have the same batch dimensions, followed by query[s,d], key[t,d], value[t,e],
    out[s,e], out_grad[s,e], mask[s,t], sinks[s], key_range[s] and row_state[s]. A key head or a sink that several
    queries share is broadcast first, and its gradient is summed afterwards. Sinks are of f32, and
    their gradient is a fourth result. Unless the op is `causal`, its queries may be split, and each
    rank then has a term of the keys' and the values' gradients.
  }];
  let arguments = (ins Kerf_FloatTensor:$query, Kerf_FloatTensor:$key, Kerf_FloatTensor:$value,
                       Kerf_FloatTensor:$out, Kerf_FloatTensor:$out_grad, Optional<Kerf_Tensor>:$mask,
                       Variadic<Kerf_Tensor>:$per_query, F64Attr:$scale, UnitAttr:$causal,
                       DefaultValuedAttr<Kerf_Int, "0">:$window, OptionalAttr<F64Attr>:$dropout);
  let results = (outs Kerf_FloatTensor:$query_grad, Kerf_FloatTensor:$key_grad, Kerf_FloatTensor:$value_grad,
                      Optional<Kerf_FloatTensor>:$sinks_grad);
  let extraClassDeclaration = Kerf_AttentionAccessors;
  let assemblyFormat = [{
    $query `,` $key `,` $value `,` $out `,` $out_grad (`mask` $mask^)? `scale` $scale
    (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)? `` custom<PerQuery>($per_query)
    attr-dict `:` functional-type(operands, results)
  }];
}
