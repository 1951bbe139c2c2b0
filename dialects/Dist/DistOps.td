#ifndef DIST_OPS_TD
#define DIST_OPS_TD

include "Dist/DistBase.td"
include "Kerf/KerfInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Dist_Op<string mnemonic, list<Trait> traits = []> : Op<Dist_Dialect, mnemonic, traits # [Pure]> {
  let results = (outs Kerf_Tensor:$result);
  let hasVerifier = 1;
}

// `why` is the sentence that `kerf plan` prints.
class Dist_Collective<string mnemonic, dag more, string format, list<Trait> traits = [Kerf_Legalize]>
    : Dist_Op<mnemonic, traits # [DeclareOpInterfaceMethods<Kerf_CollectiveOpInterface>]> {
  let arguments = !con((ins Kerf_Tensor:$input, Dist_AxesAttr:$axes), more,
                       (ins OptionalAttr<StrAttr>:$why));
  let assemblyFormat = "$input `over` $axes " # format #
                       " attr-dict `:` custom<SameOrArrowType>(type($input), type($result))";
}

defvar Dist_Reduces = (ins DefaultValuedAttr<Kerf_Reduction, "::kerf::Reduction::Sum">:$reduction);

def Dist_AllReduceOp : Dist_Collective<"all_reduce", Dist_Reduces, "(`by` $reduction^)?"> {
  let summary = "Completes a pending sum or maximum on every member";
  let description = [{
    ```
    rank 0: [1 2]      rank 0: [4 6]
    rank 1: [3 4]  ->  rank 1: [4 6]
    ```
    ```mlir
    %y = dist.all_reduce %p over [tp] : tensor<8x64xf32>
    ```
  }];
}

def Dist_AllGatherOp : Dist_Collective<"all_gather", (ins Kerf_Int:$dim), "`dim` $dim"> {
  let summary = "Joins the members' pieces of a dimension on every member";
  let description = [{
    ```
    rank 0: [1 2]      rank 0: [1 2 3 4]
    rank 1: [3 4]  ->  rank 1: [1 2 3 4]
    ```
    ```mlir
    %y = dist.all_gather %x over [tp] dim 1 : tensor<8x32xf32> -> tensor<8x64xf32>
    ```
  }];
}

def Dist_ReduceScatterOp : Dist_Collective<"reduce_scatter", !con((ins Kerf_Int:$dim), Dist_Reduces),
                                           "`dim` $dim (`by` $reduction^)?"> {
  let summary = "Completes a pending sum or maximum, leaving each member one piece";
  let description = [{
    ```
    rank 0: [1 2]      rank 0: [4]
    rank 1: [3 4]  ->  rank 1: [6]
    ```
    ```mlir
    %y = dist.reduce_scatter %p over [tp] dim 1 : tensor<8x64xf32> -> tensor<8x32xf32>
    ```
  }];
}

def Dist_AllToAllOp : Dist_Collective<"all_to_all", (ins Kerf_Int:$join_dim, Kerf_Int:$split_dim),
                                      "`join` $join_dim `split` $split_dim"> {
  let summary = "Moves axes from one dimension to another";
  let description = [{
    ```
    rank 0: [[1 2]]      rank 0: [[1] [3]]
    rank 1: [[3 4]]  ->  rank 1: [[2] [4]]
    ```
    ```mlir
    %y = dist.all_to_all %x over [tp] join 0 split 1 : tensor<4x64xf32> -> tensor<8x32xf32>
    ```
  }];
}

def Dist_PermuteOp : Dist_Collective<"permute", (ins Dist_AxesAttr:$target), "`to` $target", []> {
  let summary = "Sends each member's shard to one other";
  let description = [{
    `target` is the same group in another order. Member `p` of `axes` sends to member `p` of
    `target`. With `over [x, y] to [y, x]`:

    ```
    x=0: [1] [2]      x=0: [1] [3]
    x=1: [3] [4]  ->  x=1: [2] [4]
    ```

    In one rank's program, `dist.sources` may list the members in another order. Member `p` of
    `target` then receives from member `sources[p]` of `axes`.

    ```mlir
    %next = dist.permute %edge over [x] to [x] {dist.sources = array<i64: 1, 2, 0>} : tensor<1x64xf32>
    ```
  }];
}

def Dist_HaloOp : Dist_Op<"halo", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Gives each member the rows beside its own that a sliding window reads";
  let description = [{
    The op that reads the result has `size` positions, which `axes` split. Position `p` covers the
    rows from `p * stride + low` to `p * stride + high`. With `folds`, that op has `size` rows, and
    the input has the positions. `kerf-localize` replaces the halo with permutes of just those rows.

    ```
    rank 0: [1 2 3]      rank 0: [0 1 2 3 4]
    rank 1: [4 5 6]  ->  rank 1: [3 4 5 6 0]
    ```
    ```mlir
    %h = dist.halo %x over [x] dim 0 for 6 stride 1 from -1 to 1 : tensor<6xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Dist_AxesAttr:$axes, Kerf_Int:$dim, Kerf_Int:$size,
                       Kerf_Int:$stride, Kerf_Int:$low, Kerf_Int:$high, UnitAttr:$folds,
                       OptionalAttr<StrAttr>:$why);
  let assemblyFormat = [{
    $input `over` $axes `dim` $dim `for` $size `stride` $stride `from` $low `to` $high
    (`folds` $folds^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    ::kerf::Reach getReach() { return {getStride(), getLow(), getHigh(), getFolds()}; }
  }];
}

def Dist_SliceOp : Dist_Op<"slice", [Kerf_Kernel]> {
  let summary = "Keeps this member's piece of a dimension, with no communication";
  let description = [{
    ```
    rank 0: [1 2 3]      rank 0: [1 2]
    rank 1: [1 2 3]  ->  rank 1: [3 _]
    ```
    ```mlir
    %y = dist.slice %x over [tp] dim 0 : tensor<3xf32> -> tensor<2xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Dist_AxesAttr:$axes, Kerf_Int:$dim);
  let assemblyFormat = [{
    $input `over` $axes `dim` $dim attr-dict `:` custom<SameOrArrowType>(type($input), type($result))
  }];
}

def Dist_AccumulateOp : Dist_Op<"accumulate",
    [AllTypesMatch<["input", "result"]>, Kerf_KernelWith<["readsAtOwnIndex"]>]> {
  let summary = "The sum or maximum of a value over the microbatches: an all-reduce in time";
  let description = [{
    The last of these ends the loop, and only ops after it may use their results.

    ```mlir
    %sum = dist.accumulate %gradient : tensor<64x32xf32>
    ```
  }];
  let arguments = !con((ins Kerf_Tensor:$input), Dist_Reduces);
  let assemblyFormat = "$input (`by` $reduction^)? attr-dict `:` type($result)";
}

def Dist_MaskOp : Dist_Op<"mask",
    [AllTypesMatch<["input", "result"]>, Kerf_KernelWith<["readsAtOwnIndex"]>]> {
  let summary = "Fills a shard's padding with the identity of a reduction";
  let description = [{
    The dimension is this rank's piece of `size` indices that `axes` split. Padding holds anything,
    NaN included, until it is masked.

    ```mlir
    %y = dist.mask %x dim 1 of 101 over [tp] for sum : tensor<8x51xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$dim, Kerf_Int:$size, Dist_AxesAttr:$axes,
                       Kerf_Reduction:$reduction);
  let assemblyFormat = [{
    $input `dim` $dim `of` $size `over` $axes `for` $reduction attr-dict `:` type($result)
  }];
}

def Dist_OffsetOp : Dist_Op<"offset", [Kerf_Cost, Kerf_KernelWith<["isCheap"]>]> {
  let summary = "The first index of this rank's piece of `size` indices";
  let description = [{
    ```mlir
    %first = dist.offset of 101 over [tp] : tensor<i64>
    ```
  }];
  let arguments = (ins Kerf_Int:$size, Dist_AxesAttr:$axes);
  let results = (outs 0DTensorOf<[I64]>:$result);
  let assemblyFormat = "`of` $size `over` $axes attr-dict `:` type($result)";
}

include "Dist/PipelineOps.td"
include "Dist/LayoutOps.td"

#endif // DIST_OPS_TD
