#ifndef KERF_BASE_TD
#define KERF_BASE_TD

include "Kerf/KerfEnum.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Kerf_Dialect : Dialect {
  let name = "kerf";
  let cppNamespace = "::kerf";
  let summary = "A model as mathematics on whole tensors";
  let description = [{
    A model is one flat function, `@main`, over statically shaped tensors. Attributes on its
    arguments and results name them:

    | Attribute | Meaning |
    |---|---|
    | `kerf.input = "x"`, `kerf.output = "y"` | A tensor of the input or output file |
    | `kerf.param = "fc.weight"` | A tensor of the weights file, which `kerf.weights` on the module may name |
    | `kerf.buffer` | The parameter is a buffer or constant, not a weight |
    | `kerf.storage = "..."` | Which stored bytes the parameter is. Equal strings on equal types are a tie |
    | `kerf.aliases = ["..."]` | The other names of a tied parameter |
    | `kerf.view = #kerf.view<...>` | The value is a part or a refactoring of the named tensor |
    | `kerf.parameters_apart` | On the module: no product may count on two parameters lying end to end |
    | `kerf.conventions = {token_types, deviation, exceptions, extra_loss}` | On a module from a Hugging Face config: what it does with token types, how its weights start, and which key adds the output `(extra loss)` to its loss |
    | `kerf.training = {refusal, dropout_refusal, ...}` | On an imported module: what its file showed that training must refuse or warn of |

    A training step has these too:

    | Attribute | Meaning |
    |---|---|
    | `kerf.state = "exp_avg/fc.weight"` | An argument that is optimizer state |
    | `kerf.setting = "eps"` | A scalar argument that the host sets before each step |
    | `kerf.initial = "normal"` | What a weight starts as if no file gives it: also `ones` or `zeros` |
    | `kerf.gradient = "fc.weight"` | A result that is that parameter's gradient |
    | `kerf.update = 3` | A result that replaces that argument for the next step, in place. It is an elementwise op after the argument's other readers, and reads the argument only at its own index |
    | `kerf.watch = {module, role, index}` | A result that `kerf-add-statistics` is to describe and remove |
    | `kerf.statistics = {tensors, nan_checks}` | On the module: what the numbers of the output `(statistics)` are |

    An op's name location is its module path. `kerf.version` on the module is the version of the
    textual form. Integers are signed, and `i1` is a boolean. Arithmetic on 16-bit floats may be
    carried out in f32; an explicit `cast` always rounds.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

def Kerf_Element : AnyTypeOf<[I1, I8, I16, I32, I64, F16, BF16, F32, F64]>;
def Kerf_Tensor : StaticShapeTensorOf<[Kerf_Element]>;
def Kerf_FloatTensor : StaticShapeTensorOf<[F16, BF16, F32, F64]>;
def Kerf_IndexTensor : StaticShapeTensorOf<[I64]>;

// I64Attr reads back as unsigned, which turns a negative number into a trap.
def Kerf_Int : TypedSignlessIntegerAttrBase<I64, "int64_t", "64-bit integer"> {
  let convertFromStorage = "$_self.getInt()";
}

def Kerf_Reduction : Kerf_Enum<"Reduction", "a reduction", ["sum", "max"]>;

def Kerf_Function : Kerf_Enum<"Function", "an elementwise function", [
  "neg", "abs", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh", "sigmoid", "erf", "sin",
  "cos", "floor", "ceil", "round", "not", "cast",
  "add", "sub", "mul", "div", "rem", "pow", "max", "min", "and", "or", "xor",
  "eq", "ne", "lt", "le", "gt", "ge", "select"]>;

def Kerf_ViewAttr : AttrDef<Kerf_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "Where a value lies in a named tensor";
  let description = [{
    `shape` is that of the named tensor. The value's first element is at `start`, and its
    dimension `i` moves `steps[i]` elements along the tensor's dimension `dims[i]`. This is the
    key of a fused 32x96 weight, as 32 rows of 4 heads of size 8:

    ```mlir
    #kerf.view<shape = [32, 96], start = [0, 32], dims = [0, 1, 1], steps = [1, 8, 1]>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, ArrayRefParameter<"int64_t">:$start,
                        ArrayRefParameter<"int64_t">:$dims, ArrayRefParameter<"int64_t">:$steps);
  let assemblyFormat = [{
    `<` `shape` `=` custom<Integers>($shape) `,` `start` `=` custom<Integers>($start) `,`
    `dims` `=` custom<Integers>($dims) `,` `steps` `=` custom<Integers>($steps) `>`
  }];
  let extraClassDeclaration = [{
    /// The view of a whole tensor.
    static ViewAttr identity(::mlir::MLIRContext *context, ::llvm::ArrayRef<int64_t> shape);
  }];
}

#endif // KERF_BASE_TD
