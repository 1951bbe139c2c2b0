#ifndef EXEC_KERNEL_OPS_TD
#define EXEC_KERNEL_OPS_TD

include "Exec/ExecBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Exec_KernelOp : Exec_Op<"kernel",
    [IsolatedFromAbove, NoTerminator, SingleBlock, Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Scalar code that runs at every point of an iteration space";
  let description = [{
    The last `row` dimensions of `space` make up a row, which `exec.reduce` and `exec.scan` work
    along. Points are otherwise independent, and run in any order. `space` has at least one
    dimension, and none is 0. Arguments are buffers that start at a multiple of 256 bytes. One
    that is written overlaps no other. A kernel without rows may update an argument in place: each
    point then loads just the element that it alone stores, and does so first.

    The body holds this dialect's kernel ops and these scalar ops:

    | Dialect | Ops |
    |---|---|
    | `arith` | `constant addf subf mulf divf remf negf maximumf minimumf addi subi muli divsi remsi maxsi minsi andi ori xori shli shrsi shrui cmpf cmpi select extf truncf extsi extui trunci sitofp uitofp fptosi bitcast` |
    | `math` | `absf absi exp expm1 log log1p sqrt rsqrt tanh erf erfc sin cos floor ceil roundeven powf atan2` |

    Every value has one of the element types of the `kerf` dialect.
    f16 and bf16 are storage: only `load`, `bitcast` and `truncf` (from f32) make them, and only
    `store`, `bitcast` and `extf` (to f32) use them. An i1 takes a byte in memory. Integer division
    never sees a divisor of 0 or -1, and a shift's count is always less than its width.

    ```mlir
    exec.kernel @normalize(%x: memref<4096xf32>, %y: memref<4096xf32>) space [128, 32] row 1 {
      %v = exec.load %x[32, 1] : memref<4096xf32>
      %s = exec.reduce sum %v : f32
      %q = arith.divf %v, %s : f32
      exec.store %q, %y[32, 1] : memref<4096xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, DenseI64ArrayAttr:$space,
                       DefaultValuedAttr<Kerf_Int, "0">:$row);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether the body stores to this argument.
    bool writes(unsigned argument);
    /// Whether the body loads from it.
    bool reads(unsigned argument);
  }];
}

class Exec_KernelBodyOp<string mnemonic, list<Trait> traits = []>
    : Exec_Op<mnemonic, traits # [HasParent<"KernelOp">]> {
  let hasVerifier = 1;
}

class Exec_IsElementOfBuffer<string value> : TypesMatchWith<"the value is an element of the buffer",
    "buffer", value, "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">;

def Exec_LoadOp : Exec_KernelBodyOp<"load", [AttrSizedOperandSegments, Exec_IsElementOfBuffer<"result">]> {
  let summary = "Reads one element";
  let description = [{
    Reads element `sum(strides[d] * index[d]) + offset + shift`. `offset` may be negative. `shift`
    is known at run time only, and is a multiple of `multiple`. Where the condition is false,
    nothing is read, the address may be outside the buffer, and the result is zero.

    ```mlir
    %v = exec.load %table[0, 1] shift %row multiple 32 if %inside : memref<3232xf32>
    ```
  }];
  let arguments = (ins Arg<Exec_Buffer, "", [MemRead]>:$buffer, DenseI64ArrayAttr:$strides,
                       DefaultValuedAttr<Kerf_Int, "0">:$offset, Optional<I64>:$shift,
                       DefaultValuedAttr<Kerf_Int, "1">:$multiple, Optional<I1>:$condition);
  let results = (outs Kerf_Element:$result);
  let assemblyFormat = [{
    $buffer `` $strides oilist(`offset` $offset | `shift` $shift | `multiple` $multiple | `if` $condition)
    attr-dict `:` type($buffer)
  }];
}

def Exec_StoreOp : Exec_KernelBodyOp<"store", [Exec_IsElementOfBuffer<"value">]> {
  let summary = "Writes one element";
  let description = [{
    Writes element `sum(strides[d] * index[d]) + offset` where the condition holds. If several
    points write one element, any of them wins: a row's result has strides of 0 along the row, and
    is written once.
  }];
  let arguments = (ins Kerf_Element:$value, Arg<Exec_Buffer, "", [MemWrite]>:$buffer,
                       DenseI64ArrayAttr:$strides, Optional<I1>:$condition,
                       DefaultValuedAttr<Kerf_Int, "0">:$offset);
  let assemblyFormat = [{
    $value `,` $buffer `` $strides (`offset` $offset^)? (`if` $condition^)? attr-dict `:` type($buffer)
  }];
}

def Exec_IndexOp : Exec_KernelBodyOp<"index", [Pure]> {
  let summary = "The point's index along one dimension of the space";
  let arguments = (ins Kerf_Int:$dim);
  let results = (outs I64:$result);
  let assemblyFormat = "$dim attr-dict";
}

def Exec_WithinOp : Exec_KernelBodyOp<"within", [Pure]> {
  let summary = "Whether the point's index along one dimension is in [low, high)";
  let description = [{
    Unlike a comparison, this shows a target that a vector of lanes agrees whenever its width
    divides both bounds, so a concatenation keeps its wide loads.
  }];
  let arguments = (ins Kerf_Int:$dim, Kerf_Int:$low, Kerf_Int:$high);
  let results = (outs I1:$result);
  let assemblyFormat = "$dim `from` $low `to` $high attr-dict";
}

def Exec_RowValue : AnyTypeOf<[I64, F32, F64]>;

def Exec_ReduceOp : Exec_KernelBodyOp<"reduce", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The sum or maximum of a value over the point's row";
  let description = "The maximum keeps a NaN. Every point of the row may use the result.";
  let arguments = (ins Kerf_Reduction:$reduction, Exec_RowValue:$input);
  let results = (outs Exec_RowValue:$result);
  let assemblyFormat = "$reduction $input attr-dict `:` type($result)";
}

def Exec_ScanOp : Exec_KernelBodyOp<"scan", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The sum of a value over the row, up to and including this point";
  let description = "A kernel with a scan has just one, no `exec.reduce`, and rows of one dimension.";
  let arguments = (ins Exec_RowValue:$input);
  let results = (outs Exec_RowValue:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

#endif // EXEC_KERNEL_OPS_TD
