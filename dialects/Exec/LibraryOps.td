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
    query[s,d], key[t,d], value[t,e], mask[s,t], row_state[s,1] and out[s,e]. `d` and `e` are at
    most 256, and have stride 1. `log_sum_exp`[s,1] is of f32, and receives the logarithm of the
    sum of each query's exponentials, for the gradient.
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$query, Arg<Exec_View, "", [MemRead]>:$key,
                       Arg<Exec_View, "", [MemRead]>:$value, Arg<Optional<Exec_View>, "", [MemRead]>:$mask,
                       Arg<Optional<Exec_View>, "", [MemRead]>:$row_state,
                       Arg<Optional<Exec_Buffer>, "", [MemRead]>:$first_position,
                       Arg<Exec_View, "", [MemWrite]>:$out,
                       Arg<Optional<Exec_View>, "", [MemWrite]>:$log_sum_exp, F64Attr:$scale, UnitAttr:$causal,
                       DefaultValuedAttr<Kerf_Int, "0">:$window, OptionalAttr<F64Attr>:$dropout);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`mask` $mask^)? (`row_state` $row_state^)?
    (`first_position` $first_position^)? `into` $out (`log_sum_exp` $log_sum_exp^)?
    `scale` $scale (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)? attr-dict `:` type(operands)
  }];
  let extraClassDeclaration = [{
    static constexpr int64_t maxBatchDims = rt::maxAttentionBatchDims;
    static constexpr int64_t maxHeadSize = rt::maxAttentionHeadSize;
  }];
}

def Exec_AttentionGradOp
    : Exec_LibraryOp<"attention_grad", [AttrSizedOperandSegments], ["keepsOutputsApart"]> {
  let summary = "The gradients of attention, which never stores the scores either";
  let description = [{
    As `kerf.attention_grad`, on views such as `exec.attention` takes. `scratch` has two f32s for
    each query. Without the forward op's `log_sum_exp`, that is computed again. Along a batch
    dimension where the key and the value have stride 0, their gradients may both have it too, and
    then receive the sums.
  }];
  let arguments = (ins Arg<Exec_View, "", [MemRead]>:$query, Arg<Exec_View, "", [MemRead]>:$key,
                       Arg<Exec_View, "", [MemRead]>:$value, Arg<Exec_View, "", [MemRead]>:$out,
                       Arg<Exec_View, "", [MemRead]>:$out_grad, Arg<Optional<Exec_View>, "", [MemRead]>:$mask,
                       Arg<Optional<Exec_View>, "", [MemRead]>:$row_state,
                       Arg<Optional<Exec_View>, "", [MemRead]>:$log_sum_exp,
                       Arg<Exec_View, "", [MemWrite]>:$query_grad, Arg<Exec_View, "", [MemWrite]>:$key_grad,
                       Arg<Exec_View, "", [MemWrite]>:$value_grad, Arg<Exec_Buffer, "", [MemWrite]>:$scratch,
                       F64Attr:$scale, UnitAttr:$causal, DefaultValuedAttr<Kerf_Int, "0">:$window,
                       OptionalAttr<F64Attr>:$dropout);
  let assemblyFormat = [{
    $query `,` $key `,` $value `,` $out `,` $out_grad (`mask` $mask^)? (`row_state` $row_state^)?
    (`log_sum_exp` $log_sum_exp^)? `into` $query_grad `,` $key_grad `,` $value_grad `,` $scratch
    `scale` $scale (`causal` $causal^)? (`window` $window^)? (`dropout` $dropout^)?
    attr-dict `:` type(operands)
  }];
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
