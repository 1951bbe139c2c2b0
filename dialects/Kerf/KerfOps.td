#ifndef KERF_OPS_TD
#define KERF_OPS_TD

include "Kerf/KerfBase.td"
include "Kerf/KerfInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Kerf_Op<string mnemonic, list<Trait> traits = [], list<string> hooks = []>
    : Op<Kerf_Dialect, mnemonic,
         traits # [Pure, DeclareOpInterfaceMethods<Kerf_ShardingOpInterface, hooks>]> {
  let results = (outs Kerf_Tensor:$result);
  let hasVerifier = 1;
}

class Kerf_FactorOp<string mnemonic, list<Trait> traits = [], list<string> hooks = []>
    : Kerf_Op<mnemonic, traits # [DeclareOpInterfaceMethods<Kerf_FactorOpInterface>], hooks>;

defvar Kerf_SameType = AllTypesMatch<["input", "result"]>;
defvar Kerf_ViewTraits = [Kerf_Gradient, Kerf_Cost, Kerf_View, Kerf_KernelWith<["readsAtOwnIndex"]>];

def Kerf_SplatOp : Kerf_FactorOp<"splat", [Kerf_Cost, Kerf_KernelWith<["isCheap"]>]> {
  let summary = "One number in every element";
  let description = [{
    The number is an f64 or an i64 whatever the tensor's type, so a scale on a bf16 tensor keeps
    f32 precision, as a Python scalar does in PyTorch.

    ```mlir
    %half = kerf.splat 0.5 : tensor<8x16xf32>
    ```
  }];
  let arguments = (ins AnyAttrOf<[F64Attr, I64Attr]>:$value);
  let assemblyFormat = "custom<Number>($value) attr-dict `:` type($result)";
  let extraClassDeclaration = "double getNumber();";
}

def Kerf_IotaOp : Kerf_FactorOp<"iota", [Kerf_Cost, Kerf_KernelWith<["isCheap"]>], ["localize"]> {
  let summary = "Each element's index along one dimension";
  let description = [{
    ```mlir
    %position = kerf.iota dim 1 : tensor<8x16xi64>
    ```
  }];
  let arguments = (ins Kerf_Int:$dim);
  let results = (outs Kerf_IndexTensor:$result);
  let assemblyFormat = "`dim` $dim attr-dict `:` type($result)";
}

def Kerf_ElementwiseOp
    : Kerf_FactorOp<"elementwise",
        [Kerf_Gradient, Kerf_Cost, Kerf_KernelWith<["readsAtOwnIndex", "isCheap"]>]> {
  let summary = "A scalar function of tensors of one shape";
  let description = [{
    | Functions | Types |
    |---|---|
    | `exp expm1 log log1p sqrt rsqrt tanh sigmoid erf erfc sin cos floor ceil round pow atan2` | Floats. `round` goes to even |
    | `neg abs add sub mul div rem max min` | Numbers. Integer `div` and all `rem` truncate; `max` and `min` keep a NaN |
    | `not and or xor` | Booleans and integers, bit by bit |
    | `shl shr ushr` | Integers. `shr` copies the sign, and `ushr` brings in zeros. A count that is negative or past the width shifts every bit out |
    | `eq ne lt le gt ge` | Any, giving booleans. Only `ne` holds for a NaN |
    | `select` | A boolean, then two of any type |
    | `cast` | Any to any. To an integer it truncates, and to a boolean it compares with zero |
    | `bitcast` | Any to another of its width, with the same bits |

    ```mlir
    %y = kerf.elementwise add %a, %b : tensor<8xf32>
    %p = kerf.elementwise lt %a, %b : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xi1>
    ```
  }];
  let arguments = (ins Kerf_Function:$function, Variadic<Kerf_Tensor>:$inputs);
  let assemblyFormat = [{
    $function $inputs attr-dict `:` custom<SameOrFunctionType>(ref($inputs), type($inputs), type($result))
  }];
  let hasFolder = 1;
}

def Kerf_EinsumOp
    : Kerf_FactorOp<"einsum",
        [Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_LibraryCallWith<["takesView"]>]> {
  let summary = "A product of two tensors, summed over the letters that the result lacks";
  let description = [{
    No letter repeats within a tensor, and each occurs in at least two of the three.

    ```mlir
    %h = kerf.einsum "bsd,fd->bsf" %x, %w : (tensor<8x16x64xf32>, tensor<256x64xf32>) -> tensor<8x16x256xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_Tensor:$lhs, Kerf_Tensor:$rhs);
  let assemblyFormat = "$spec $lhs `,` $rhs attr-dict `:` functional-type(operands, results)";
}

def Kerf_ReduceOp
    : Kerf_FactorOp<"reduce",
        [Kerf_Gradient, Kerf_Cost, Kerf_KernelWith<["readsAtOwnIndex", "getRowDims"]>]> {
  let summary = "The sum or maximum over some dimensions, which are removed";
  let description = [{
    The maximum of booleans is "any". `dims` ascend.

    ```mlir
    %s = kerf.reduce sum %x dims [1] : (tensor<8x16xf32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins Kerf_Reduction:$reduction, Kerf_Tensor:$input, DenseI64ArrayAttr:$dims);
  let assemblyFormat = "$reduction $input `dims` $dims attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Kerf_ScanOp
    : Kerf_FactorOp<"scan", [Kerf_Gradient, Kerf_Cost, Kerf_Export, Kerf_SameType,
        Kerf_KernelWith<["readsAtOwnIndex", "getRowDims"]>]> {
  let summary = "The running sum along one dimension, each element included";
  let description = [{
    ```mlir
    %s = kerf.scan %x dim 1 : tensor<8x16xi64>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$dim);
  let assemblyFormat = "$input `dim` $dim attr-dict `:` type($result)";
}

def Kerf_BroadcastOp : Kerf_FactorOp<"broadcast", Kerf_ViewTraits> {
  let summary = "Repeats a tensor along new dimensions";
  let description = [{
    The input's dimension `i` becomes the result's `dims[i]`, with the same size. `dims` ascend.

    ```mlir
    %b = kerf.broadcast %bias dims [1] : (tensor<64xf32>) -> tensor<8x64xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, DenseI64ArrayAttr:$dims);
  let assemblyFormat = "$input `dims` $dims attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Kerf_TransposeOp : Kerf_FactorOp<"transpose", Kerf_ViewTraits> {
  let summary = "Reorders dimensions";
  let description = [{
    The result's dimension `i` is the input's `order[i]`.

    ```mlir
    %t = kerf.transpose %x order [1, 0] : (tensor<8x64xf32>) -> tensor<64x8xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, DenseI64ArrayAttr:$order);
  let assemblyFormat = "$input `order` $order attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Kerf_ReshapeOp : Kerf_Op<"reshape", Kerf_ViewTraits> {
  let summary = "The same elements in row-major order, in another shape";
  let description = [{
    ```mlir
    %h = kerf.reshape %x : (tensor<8x64xf32>) -> tensor<8x4x16xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Kerf_SliceOp : Kerf_FactorOp<"slice", Kerf_ViewTraits> {
  let summary = "Evenly spaced indices of one dimension";
  let description = [{
    The result's type says how many there are.

    ```mlir
    %k = kerf.slice %qkv dim 1 from 32 : (tensor<8x96xf32>) -> tensor<8x32xf32>
    %odd = kerf.slice %x dim 0 from 1 step 2 : (tensor<8xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$dim, Kerf_Int:$start,
                       DefaultValuedAttr<Kerf_Int, "1">:$step);
  let assemblyFormat = [{
    $input `dim` $dim `from` $start (`step` $step^)? attr-dict `:` functional-type(operands, results)
  }];
  let hasFolder = 1;
}

def Kerf_ConcatOp
    : Kerf_FactorOp<"concat", [Kerf_Gradient, Kerf_Cost, Kerf_Legalize, Kerf_Kernel]> {
  let summary = "Joins tensors along one dimension";
  let description = [{
    Padding is a concatenation with a splat.

    ```mlir
    %c = kerf.concat %a, %b dim 0 : (tensor<4x8xf32>, tensor<12x8xf32>) -> tensor<16x8xf32>
    ```
  }];
  let arguments = (ins Variadic<Kerf_Tensor>:$inputs, Kerf_Int:$dim);
  let assemblyFormat = "$inputs `dim` $dim attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

def Kerf_GatherOp
    : Kerf_FactorOp<"gather",
        [Kerf_Gradient, Kerf_Cost, Kerf_KernelWith<["readsAtOwnIndex"]>], ["localize"]> {
  let summary = "Looks elements up in a table";
  let description = [{
    The spec names the table, each index tensor and the result. The table's letters that the
    result lacks are looked up, one by each index tensor in turn. Every letter of an index tensor
    is in the result, and every letter of the result is in some operand. An index outside the
    table gives zero; put `kerf.check_index` first to make that an error.

    ```mlir
    %e = kerf.gather "vd,bs->bsd" %table[%ids] : (tensor<101x32xf32>, tensor<8x16xi64>) -> tensor<8x16x32xf32>
    %p = kerf.gather "bv,b->b" %logits[%label] : (tensor<8x101xf32>, tensor<8xi64>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_Tensor:$table, Variadic<Kerf_IndexTensor>:$indices);
  let assemblyFormat = "$spec $table `[` $indices `]` attr-dict `:` functional-type(operands, results)";
}

def Kerf_CheckIndexOp
    : Kerf_FactorOp<"check_index", [Kerf_SameType, Kerf_KernelWith<["readsAtOwnIndex"]>]> {
  let summary = "Returns its input, and fails the run if an element is outside [low, high)";
  let description = [{
    The range holds 0. A check whose result is unused is dropped.

    ```mlir
    %safe = kerf.check_index %ids from 0 to 101 : tensor<8x16xi64>
    ```
  }];
  let arguments = (ins Kerf_IndexTensor:$input, Kerf_Int:$low, Kerf_Int:$high);
  let results = (outs Kerf_IndexTensor:$result);
  let assemblyFormat = "$input `from` $low `to` $high attr-dict `:` type($result)";
}

def Kerf_SoftmaxOp
    : Kerf_FactorOp<"softmax", [Kerf_Composite, Kerf_Gradient, Kerf_Cost, Kerf_SameType]> {
  let summary = "Softmax over some dimensions";
  let description = [{
    ```mlir
    %p = kerf.softmax %x dims [1] : tensor<8x101xf32>
    ```
  }];
  let arguments = (ins Kerf_FloatTensor:$input, DenseI64ArrayAttr:$dims);
  let assemblyFormat = "$input `dims` $dims attr-dict `:` type($result)";
}

def Kerf_NormOp
    : Kerf_FactorOp<"norm",
        [Kerf_Composite, Kerf_GradientWith<["repeatsForward"]>, Kerf_Cost, Kerf_SameType]> {
  let summary = "Divides by the root mean square over some dimensions";
  let description = [{
    `x * rsqrt(mean(x * x) + eps)`. With `centered` the mean is subtracted first, which makes it a
    layer norm. The gain and bias are separate elementwise ops.

    ```mlir
    %n = kerf.norm centered %x dims [2] eps 1.0e-5 : tensor<8x16x64xf32>
    ```
  }];
  let arguments = (ins Kerf_FloatTensor:$input, DenseI64ArrayAttr:$dims, F64Attr:$eps,
                       UnitAttr:$centered);
  let assemblyFormat = [{
    (`centered` $centered^)? $input `dims` $dims `eps` $eps attr-dict `:` type($result)
  }];
}

def Kerf_AttentionOp
    : Kerf_FactorOp<"attention",
        [Kerf_Composite, Kerf_GradientWith<["hasGradient"]>, Kerf_CostWith<["getFlops"]>, Kerf_Legalize,
         Kerf_LibraryCallWith<["fitsLibrary", "takesView", "copyOperand"]>, AttrSizedOperandSegments],
        ["localize"]> {
  let summary = "softmax(scale * query . key + mask) . value";
  let description = [{
    The spec names the query, key and value, then the mask, sinks, key range and row state if the op has them,
    and the result. Four letters are reserved: `s` for queries, `t` for keys, `d` for the size of both, and `e` for the size of a
    value. All others are batch letters of the query and the result. The key, value and mask may
    lack any of those, which is how query heads share a key head. The mask may lack `s` or `t`.

    A boolean mask keeps the keys that are true, and a float mask is added to the scores. With
    `causal`, the query at position `p` sees the keys `t <= p`, and with `window` only those with
    `p - t < window`. Query 0 is at position `first_position`, or 0. A query that sees no key gives
    zeros. `dropout` is the rate at which a training step drops the softmax's weights.

    `sinks` are floats with some of the batch letters and `s`. Each is the score of one more key,
    which every query sees and which has no value. With the attribute `kerf.soft_cap`, a scaled
    product `x` becomes `cap * tanh(x / cap)` before the mask is applied.

    `key_range` is two tensors of i32, each with some of the batch letters and `s`. A query sees only
    the keys from the first number up to the second, and tiles that no query sees are skipped. That
    is how packed documents are kept apart. It is also how a causal mask is said once the queries
    are split or dealt out, since the gradient takes split queries only if it is not `causal`.

    `stream` is as for `kerf.dropout`. `kerf-expand-dropout` replaces it with `row_state`, which has
    batch letters and `s`: the state of the dropout's hash at key 0 of each query. Without a row
    state, nothing is dropped. The softmax's denominator counts the dropped weights too.

    ```mlir
    %o = kerf.attention "bshgd,bthd,bthe->bshge" %q, %k, %v scale 0.25 causal
        : (tensor<8x32x2x4x16xf32>, tensor<8x32x2x16xf32>, tensor<8x32x2x16xf32>) -> tensor<8x32x2x4x16xf32>
    ```
  }];
  let arguments = (ins StrAttr:$spec, Kerf_FloatTensor:$query, Kerf_FloatTensor:$key,
                       Kerf_FloatTensor:$value, Optional<Kerf_Tensor>:$mask,
                       Variadic<Kerf_Tensor>:$per_query,
                       Optional<0DTensorOf<[I64]>>:$first_position, F64Attr:$scale,
                       UnitAttr:$causal, DefaultValuedAttr<Kerf_Int, "0">:$window,
                       OptionalAttr<F64Attr>:$dropout, OptionalAttr<I64Attr>:$stream);
  let assemblyFormat = [{
    $spec $query `,` $key `,` $value (`mask` $mask^)? `scale` $scale (`causal` $causal^)?
    (`window` $window^)? (`first_position` $first_position^)? (`dropout` $dropout^)?
    (`stream` $stream^)? `` custom<PerQuery>($per_query) attr-dict `:` functional-type(operands, results)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::llvm::StringRef":$spec,
      "::mlir::Value":$query, "::mlir::Value":$key, "::mlir::Value":$value, "::mlir::Value":$mask,
      "::mlir::Value":$firstPosition, "::llvm::APFloat":$scale, CArg<"bool", "false">:$causal,
      CArg<"int64_t", "0">:$window), [{
    build($_builder, $_state, type, spec, query, key, value, mask, ::mlir::ValueRange(), firstPosition,
          scale, causal, window, ::mlir::FloatAttr(), ::mlir::IntegerAttr());
  }]>];
  let extraClassDeclaration = !strconcat(Kerf_AttentionAccessors, [{
    /// Where the key range is or would be, among the operands and in the spec.
    unsigned getKeyRangePlace() { return 3 + unsigned(bool(getMask())) + unsigned(bool(getSinks())); }
  }]);
}

include "Kerf/ExpertOps.td"
include "Kerf/OrderingOps.td"
include "Kerf/TrainingOps.td"
include "Kerf/WindowOps.td"
include "Kerf/Version1Ops.td"

#endif // KERF_OPS_TD
