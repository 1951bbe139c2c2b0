// The ops that call hand-written code. Part of ExecOps.td. Each has a source file in Calls/.

// `overrides` names the interface's methods whose defaults do not suit the op.
class Exec_LibraryOp<string mnemonic, list<Trait> traits = [], list<string> overrides = []>
    : Exec_ProgramBodyOp<mnemonic, traits # [
        Exec_Instruction, DeclareOpInterfaceMethods<Exec_LibraryInstructionOpInterface, overrides>]>;

def Exec_MatmulOp : Exec_LibraryOp<"matmul", [], ["updatesInPlace"]> {
  let summary = "out[b,m,n] = lhs[b,m,k] . rhs[b,k,n], by the target's BLAS";
  let description = [{
    The operands are views of floats. `out` is row-major. In the others the batch stride is free;
    of the two remaining strides one is 1, and the other is at least the size of that dimension.
    If they have 16 bits, `out` may be f32.

    Before it is rounded, the product may be added to `addend` or, if it `accumulates`, to what
    `out` holds. `addend` is like `out`, or is one row with strides of [0, 0, 1].
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$lhs, Arg<Exec_View, "", [MemRead]>:$rhs,
                       Arg<Optional<Exec_View>, "", [MemRead]>:$addend,
                       Arg<Exec_View, "", [MemWrite]>:$out, UnitAttr:$accumulates);
  let assemblyFormat = [{
    $lhs `,` $rhs (`plus` $addend^)? `into` $out (`accumulates` $accumulates^)? attr-dict `:` type(operands)
  }];
}

def Exec_ConvolutionOp : Exec_LibraryOp<"convolution"> {
  let summary = "A convolution or one of its gradients, by oneDNN, cuDNN or kerf's own kernels";
  let description = [{
    As `kerf.conv`, on floats, with one to three windows. image[n,rows,g,c] and
    output[n,positions,g,f] are row-major. kernel[g,f,c,taps] has no gaps, and is row-major if it is
    written. Dilations are positive, pads are not negative, and no further window fits the image.

    `forward` reads the image and the kernel, `image_grad` the output and the kernel, and
    `kernel_grad` the image and the output.
  }];
  let arguments = (ins Exec_ConvolutionResult:$gives, Arg<Exec_View, "", [MemRead]>:$lhs,
                       Arg<Exec_View, "", [MemRead]>:$rhs, Arg<Exec_View, "", [MemWrite]>:$out,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DenseI64ArrayAttr:$pads);
  let assemblyFormat = [{
    $gives $lhs `,` $rhs `into` $out `stride` $strides `dilation` $dilations `pad` $pads attr-dict
    `:` type(operands)
  }];
}

def Exec_AttentionOp : Exec_LibraryOp<"attention", [AttrSizedOperandSegments]> {
  let summary = "Tiled attention that never stores the scores";
  let description = [{
    As `kerf.attention`, on views with the same batch dimensions (at most four), followed by
    query[s,d], key[t,d], value[t,e], mask[s,t], sinks[s,1] of f32, key_range[s,1], row_state[s,1] and out[s,e].
    `d` and `e` are at most 256, and have stride 1. `log_sum_exp`[s,1] is of f32, and receives the logarithm of the
    sum of each query's exponentials, for the gradient.
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$query, Arg<Exec_View, "", [MemRead]>:$key,
                       Arg<Exec_View, "", [MemRead]>:$value, Arg<Optional<Exec_View>, "", [MemRead]>:$mask,
                       Arg<Variadic<Exec_View>, "", [MemRead]>:$per_query,
                       Arg<Optional<Exec_Buffer>, "", [MemRead]>:$first_position,
                       Arg<Exec_View, "", [MemWrite]>:$out,
                       Arg<Optional<Exec_View>, "", [MemWrite]>:$log_sum_exp, F64Attr:$scale, UnitAttr:$causal,
                       DefaultValuedAttr<Kerf_Int, "0">:$window, OptionalAttr<F64Attr>:$dropout);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`mask` $mask^)? `` custom<PerQuery>($per_query)
    (`first_position` $first_position^)? `into` $out (`log_sum_exp` $log_sum_exp^)?
    `scale` $scale (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)? attr-dict `:` type(operands)
  }];
  let extraClassDeclaration = Kerf_AttentionAccessors # [{
    static constexpr int64_t maxBatchDims = rt::maxAttentionBatchDims;
    static constexpr int64_t maxHeadSize = rt::maxAttentionHeadSize;
  }];
}

def Exec_AttentionGradOp
    : Exec_LibraryOp<"attention_grad", [AttrSizedOperandSegments], ["keepsOutputsApart"]> {
  let summary = "The gradients of attention, which never stores the scores either";
  let description = [{
    As `kerf.attention_grad`, on views such as `exec.attention` takes. The `rest` are a scratch buffer
    with two f32s for each query and, if there are sinks, their gradient. Without the forward op's `log_sum_exp`, that is computed again. Along a batch
    dimension where the key and the value have stride 0, their gradients may both have it too, and
    then receive the sums.
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$query, Arg<Exec_View, "", [MemRead]>:$key,
                       Arg<Exec_View, "", [MemRead]>:$value, Arg<Exec_View, "", [MemRead]>:$out,
                       Arg<Exec_View, "", [MemRead]>:$out_grad, Arg<Optional<Exec_View>, "", [MemRead]>:$mask,
                       Arg<Variadic<Exec_View>, "", [MemRead]>:$per_query,
                       Arg<Optional<Exec_View>, "", [MemRead]>:$log_sum_exp,
                       Arg<Exec_View, "", [MemWrite]>:$query_grad, Arg<Exec_View, "", [MemWrite]>:$key_grad,
                       Arg<Exec_View, "", [MemWrite]>:$value_grad, Arg<Variadic<Exec_View>, "", [MemWrite]>:$rest,
                       F64Attr:$scale, UnitAttr:$causal, DefaultValuedAttr<Kerf_Int, "0">:$window,
                       OptionalAttr<F64Attr>:$dropout);
  let assemblyFormat = [{
    $query `,` $key `,` $value `,` $out `,` $out_grad (`mask` $mask^)? `` custom<PerQuery>($per_query)
    (`log_sum_exp` $log_sum_exp^)? `into` $query_grad `,` $key_grad `,` $value_grad `,` $rest
    `scale` $scale (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)?
    attr-dict `:` type(operands)
  }];
  let extraClassDeclaration = Kerf_AttentionAccessors # [{
    ::mlir::Value getScratch() { return getRest()[0]; }
    ::mlir::Value getSinksGrad() { return getRest().size() > 1 ? getRest()[1] : nullptr; }
  }];
}

def Exec_ExpertsOp : Exec_LibraryOp<"experts", [AttrSizedOperandSegments], ["getBytes"]> {
  let summary = "Sorts the tokens by expert, runs grouped matmuls on them, and adds up the results";
  let description = [{
    As `kerf.experts`, on row-major views with one dimension of tokens. The sorted rows are worked
    on in rounds of `round_rows`, so `scratch` does not grow with the worst routing. `kept` receives
    the first round's products with the gate and the up layer, for the gradient.
  }];
  let arguments = !con((ins Arg<Exec_View, "", [MemRead]>:$input, Arg<Exec_View, "", [MemRead]>:$chosen,
                            Arg<Exec_View, "", [MemRead]>:$shares, Arg<Variadic<Exec_View>, "", [MemRead]>:$layers,
                            Arg<Exec_View, "", [MemWrite]>:$out, Arg<Exec_Buffer, "", [MemWrite]>:$scratch,
                            Arg<Optional<Exec_Buffer>, "", [MemWrite]>:$kept),
                       Kerf_ExpertAttributes, (ins Kerf_Int:$round_rows));
  let assemblyFormat = !strconcat([{
    $activation $input `[` $chosen `]` `*` $shares `with` $layers `into` $out `,` $scratch (`kept` $kept^)?
  }], Kerf_ExpertFormat, "`round_rows` $round_rows attr-dict `:` type(operands)");
}

def Exec_ExpertsGradOp : Exec_LibraryOp<"experts_grad", [AttrSizedOperandSegments], ["getBytes"]> {
  let summary = "The gradients of `exec.experts`";
  let description = [{
    There is a gradient for each layer or for none. Without the forward op's `kept`, and after the
    first round, the products with the gate and the up layer are computed again.
  }];
  let arguments = !con((ins Arg<Exec_View, "", [MemRead]>:$input, Arg<Exec_View, "", [MemRead]>:$chosen,
                            Arg<Exec_View, "", [MemRead]>:$shares, Arg<Exec_View, "", [MemRead]>:$out_grad,
                            Arg<Variadic<Exec_View>, "", [MemRead]>:$layers,
                            Arg<Optional<Exec_Buffer>, "", [MemRead]>:$kept,
                            Arg<Exec_View, "", [MemWrite]>:$input_grad, Arg<Exec_View, "", [MemWrite]>:$shares_grad,
                            Arg<Variadic<Exec_View>, "", [MemWrite]>:$layer_grads,
                            Arg<Exec_Buffer, "", [MemWrite]>:$scratch),
                       Kerf_ExpertAttributes, (ins Kerf_Int:$round_rows));
  let assemblyFormat = !strconcat([{
    $activation $input `[` $chosen `]` `*` $shares `,` $out_grad `with` $layers (`kept` $kept^)?
    `into` $input_grad `,` $shares_grad `[` $layer_grads `]` `,` $scratch
  }], Kerf_ExpertFormat, "`round_rows` $round_rows attr-dict `:` type(operands)");
}

def Exec_ScatterAddOp : Exec_LibraryOp<"scatter_add"> {
  let summary = "out[b,v,d] = the sum of updates[b,i,d] where indices[b,i] is v, in a fixed order";
  let description = "The views are row-major, and of f32 or f64. An index outside `out` is dropped.";
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$updates, Arg<Exec_View, "", [MemRead]>:$indices,
                       Arg<Exec_View, "", [MemWrite]>:$out);
  let assemblyFormat = "$updates `,` $indices `into` $out attr-dict `:` type(operands)";
}

def Exec_ArgsortOp : Exec_LibraryOp<"argsort", [], ["getBytes"]> {
  let summary = "out[r,:] = the first indices of a stable sort of keys[r,:]";
  let description = [{
    As `kerf.argsort`, on row-major matrices. Rows of more than 2,048 keys need `scratch`, of i64,
    in which their sorted runs are merged.
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$keys, Arg<Exec_View, "", [MemWrite]>:$out,
                       Arg<Optional<Exec_Buffer>, "", [MemWrite]>:$scratch, UnitAttr:$descending,
                       UnitAttr:$total_order);
  let assemblyFormat = [{
    (`descending` $descending^)? (`total_order` $total_order^)? $keys `into` $out (`,` $scratch^)?
    attr-dict `:` type(operands)
  }];
}

def Exec_ScatterOp : Exec_LibraryOp<"scatter"> {
  let summary = "out = table[b,v,d], after updates[b,i,d] has met row indices[b,i], for each i in turn";
  let description = [{
    The views are row-major. `replace` takes any type, and the others f32, f64, i32 or i64. An
    index outside `out` is dropped. More than 64 updates need `scratch`, of i64, in which a GPU
    sorts their indices.
  }];
  let arguments = (ins Kerf_Combiner:$combiner, Arg<Exec_View, "", [MemRead]>:$updates,
                       Arg<Exec_View, "", [MemRead]>:$indices, Arg<Exec_View, "", [MemRead]>:$table,
                       Arg<Exec_View, "", [MemWrite]>:$out,
                       Arg<Optional<Exec_Buffer>, "", [MemWrite]>:$scratch);
  let assemblyFormat = [{
    $combiner $updates `,` $indices `,` $table `into` $out (`,` $scratch^)? attr-dict `:` type(operands)
  }];
}
