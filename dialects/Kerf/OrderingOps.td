// Sorting, and writing at indices. Part of KerfOps.td.

def Kerf_ArgsortOp
    : Kerf_FactorOp<"argsort",
        [Kerf_Composite, Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_LibraryCall, Kerf_Export]> {
  let summary = "The indices that sort one dimension, or the first few of them";
  let description = [{
    The result's type says how many indices there are, so this is also top-k. `kerf.gather` then
    reads the values, and passes their gradient back. Keys that tie keep their order, in either
    direction. The two zeros tie, and all NaNs tie above infinity. With `total_order`, floats are
    ordered as IEEE 754 has it instead: -NaN, -inf, ..., -0, +0, ..., +inf, +NaN.

    If the dimension is split, and at most a 32nd of it is asked for, the ranks exchange only their
    `kerf.candidates`. Otherwise the keys are gathered.

    ```mlir
    %best = kerf.argsort descending %logits dim 1 : (tensor<8x50257xf32>) -> tensor<8x40xi64>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$keys, Kerf_Int:$dim, UnitAttr:$descending, UnitAttr:$total_order);
  let results = (outs Kerf_IndexTensor:$result);
  let assemblyFormat = [{
    (`descending` $descending^)? (`total_order` $total_order^)? $keys `dim` $dim attr-dict `:`
    functional-type(operands, results)
  }];
}

def Kerf_CandidatesOp
    : Kerf_Op<"candidates", [Kerf_Composite, Kerf_Gradient, Kerf_Cost], ["localize"]> {
  let summary = "Each rank's part of a top-k over a dimension that is split";
  let description = [{
    `kerf.argsort` decomposes into this op. `labels` has a positive number for each index of `dim`.
    In the result, `dim` is replaced with two dimensions: a row for each piece of `dim`, and the
    labels of that piece's first keys, in their order. A rank fills its own row and leaves zeros
    elsewhere, so the result is a pending sum.

    `kerf-localize` adds the number of the rank's `piece`, and the most `padding` that a piece
    has. Padding has the label 0, and is never listed.

    ```mlir
    %c = kerf.candidates descending %logits, %labels dim 1 : (tensor<8x50257xf32>, tensor<50257xi32>) -> tensor<8x4x40xi32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$keys, 1DTensorOf<[I32, I64]>:$labels,
                       Optional<0DTensorOf<[I64]>>:$piece, Kerf_Int:$dim, UnitAttr:$descending,
                       UnitAttr:$total_order, DefaultValuedAttr<Kerf_Int, "0">:$padding);
  let assemblyFormat = [{
    (`descending` $descending^)? (`total_order` $total_order^)? $keys `,` $labels `dim` $dim
    (`piece` $piece^)? (`padding` $padding^)? attr-dict `:` functional-type(operands, results)
  }];
}

def Kerf_ScatterOp
    : Kerf_FactorOp<"scatter",
        [Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_LibraryCall, Kerf_Export,
         AllTypesMatch<["table", "result"]>], ["localize"]> {
  let summary = "A table, after each update has met the element that its indices name";
  let description = [{
    The spec is that of `kerf.scatter_add`, and the table has the result's letters. The updates
    take effect in row-major order, so the last replacement wins. An index outside the table is
    dropped. `max` keeps a NaN. On booleans, `add` and `max` are "or", and `mul` is "and".

    The table may be split in any way. Updates that may meet one element are brought to one rank,
    except that a `max` of many leaves a pending maximum.

    ```mlir
    %c = kerf.scatter replace "bnd,n->bsd" %new[%at] into %cache
        : (tensor<8x2x64xf32>, tensor<2xi64>, tensor<8x512x64xf32>) -> tensor<8x512x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Combiner:$combiner, StrAttr:$spec, Kerf_Tensor:$updates,
                       Variadic<Kerf_IndexTensor>:$indices, Kerf_Tensor:$table);
  let assemblyFormat = [{
    $combiner $spec $updates `[` $indices `]` `into` $table attr-dict `:` functional-type(operands, results)
  }];
}

def Kerf_ScatterAddOp
    : Kerf_FactorOp<"scatter_add",
        [Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_LibraryCall, Kerf_Export], ["localize"]> {
  let summary = "Adds each update to the element of a table of zeros that its indices name";
  let description = [{
    The gradient of `kerf.gather`, whose spec it has with the table and the result exchanged. An
    index outside the table is dropped. Unlike `kerf.scatter`, it lets each rank add up its own
    updates, which leaves a pending sum.

    ```mlir
    %t = kerf.scatter_add "bsd,bs->vd" %e[%ids] : (tensor<8x16x32xf32>, tensor<8x16xi64>) -> tensor<101x32xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_Tensor:$updates, Variadic<Kerf_IndexTensor>:$indices);
  let assemblyFormat = "$spec $updates `[` $indices `]` attr-dict `:` functional-type(operands, results)";
}
