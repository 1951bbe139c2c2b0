#ifndef KERF_BASE_TD
#define KERF_BASE_TD

include "Kerf/DiscardableAttrs.td"
include "Kerf/KerfEnum.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Kerf_HoldsView : Kerf_Holds<"::kerf::ViewAttr", "a #kerf.view">;
def Kerf_HoldsPositive : Kerf_Holds<"::mlir::FloatAttr", "a positive number",
    "::llvm::isa<::mlir::FloatAttr>(value) && ::llvm::cast<::mlir::FloatAttr>(value).getValue().isFiniteNonZero() && !::llvm::cast<::mlir::FloatAttr>(value).getValue().isNegative()">;
def Kerf_HoldsScope : Kerf_Holds<"::mlir::Attribute", "a module path or a #kerf.phase",
                                 "::llvm::isa<::mlir::StringAttr, ::kerf::StepPhaseAttr>(value)">;

defvar Kerf_Attributes = [
  Kerf_Discardable<"version", Kerf_HoldsInteger, [Kerf_OnModule],
    "The version of the IR. Without it, that is 1">,
  Kerf_Discardable<"input", Kerf_HoldsString, [Kerf_OnArgument],
    "Its name in the input file">,
  Kerf_Discardable<"output", Kerf_HoldsString, [Kerf_OnResult],
    "Its name in the output file">,
  Kerf_Discardable<"param", Kerf_HoldsString, [Kerf_OnArgument],
    "Its name in the weights file">,
  Kerf_Discardable<"weights", Kerf_HoldsString, [Kerf_OnModule],
    "The path of the weights file">,
  Kerf_Discardable<"buffer", Kerf_HoldsFlag, [Kerf_OnArgument],
    "The parameter is a buffer or constant, not a weight">,
  Kerf_Discardable<"is_unsigned", Kerf_HoldsFlag, [Kerf_OnArgument, Kerf_OnResult, Kerf_OnOp],
    "Files hold the integers of this tensor, or of this `exec.buffer`, as unsigned numbers with the same bits">,
  Kerf_Discardable<"storage", Kerf_HoldsString, [Kerf_OnArgument],
    "Which stored bytes the parameter is. Equal strings on equal types are a tie">,
  Kerf_Discardable<"aliases", Kerf_HoldsStrings, [Kerf_OnArgument],
    "The other names of a tied parameter">,
  Kerf_Discardable<"view", Kerf_HoldsView, [Kerf_OnArgument, Kerf_OnResult],
    "The value is a part or a refactoring of the named tensor">,
  Kerf_Discardable<"parameters_apart", Kerf_HoldsFlag, [Kerf_OnModule],
    "No product may count on two parameters lying end to end">,
  Kerf_Discardable<"conventions", Kerf_HoldsDictionary, [Kerf_OnModule],
    "From a Hugging Face config: what the model does with `token_types`, how its weights start (`deviation`, `exceptions`), whether it `ignores_packing`, and which key adds the output `(extra loss)` to its loss (`extra_loss`)">,
  Kerf_Discardable<"training", Kerf_HoldsDictionary, [Kerf_OnModule],
    "What the model's file showed that training must refuse or warn of: `refusal`, `dropout_refusal` and others">,
  Kerf_Discardable<"scope", Kerf_HoldsScope, [Kerf_OnOp],
    "The module, such as `layers.0.mlp`, or the phase of the step that the op belongs to. An op of the root module has none">,
  Kerf_Discardable<"rule", Kerf_HoldsDictionary, [Kerf_OnOp],
    "The sharding rule of an op that has none of its own: an einsum's `spec`, the letters that are reduced by `sum` or `max` or stay `whole`, and whether the op is `linear` or uses a `weight`">,
  Kerf_Discardable<"soft_cap", Kerf_HoldsPositive, [Kerf_OnOp],
    "On attention and its gradient: each scaled product `x` becomes `cap * tanh(x / cap)`, before the mask">,
  Kerf_Discardable<"visible_share", Kerf_HoldsPositive, [Kerf_OnOp],
    "On attention and its gradient, for estimates: the share of the scores that the key range leaves, on the rank with most">,
  Kerf_Discardable<"with_loss", Kerf_HoldsFlag, [Kerf_OnOp],
    "On a fence: its value is computed chunk by chunk with the loss, so a pipeline's forward task gives it">,
  Kerf_Discardable<"pinned", Kerf_HoldsFlag, [Kerf_OnOp],
    "From `kerf-pin-casts` to `kerf-set-precision`: this cast stays, though it changes no type">,
  Kerf_Discardable<"in_place", Kerf_HoldsFlag, [Kerf_OnOp],
    "A lowering has arranged that the op needs no copy. It is ignored where it does not apply">,
  Kerf_Discardable<"state", Kerf_HoldsString, [Kerf_OnArgument],
    "It is optimizer state, such as `exp_avg/fc.weight`">,
  Kerf_Discardable<"setting", Kerf_HoldsString, [Kerf_OnArgument],
    "It is a scalar that the host sets before each step, such as `eps`">,
  Kerf_Discardable<"initial", Kerf_HoldsString, [Kerf_OnArgument],
    "What a weight starts as if no file gives it: `normal`, `ones` or `zeros`">,
  Kerf_Discardable<"gradient", Kerf_HoldsString, [Kerf_OnResult],
    "It is the gradient of the parameter of this name">,
  Kerf_Discardable<"update", Kerf_HoldsInteger, [Kerf_OnResult],
    "It replaces the argument of this number for the next step, in place. It is an elementwise op after the argument's other readers, and reads the argument only at its own index">,
  Kerf_Discardable<"watch", Kerf_HoldsDictionary, [Kerf_OnResult],
    "`kerf-add-statistics` is to describe it under this `module`, `role` and `index`, and remove it">,
  Kerf_Discardable<"statistics", Kerf_HoldsDictionary, [Kerf_OnModule],
    "What the numbers of the output `(statistics)` are: `tensors` and `nan_checks`">
];

def Kerf_Dialect : Kerf_DialectWith<"kerf", Kerf_Attributes> {
  let cppNamespace = "::kerf";
  let summary = "A model as mathematics on whole tensors";
  let introduction = [{
    A model is one flat function, `@main`, over statically shaped tensors. Attributes on its
    arguments and results name them.
  }];
  let remarks = [{
    If an op comes with a name location and no `kerf.scope`, the name becomes its scope. After that,
    locations serve only diagnostics. Integers are signed, and `i1` is a boolean.
    Arithmetic on 16-bit floats may be carried out in f32; an explicit `cast` always rounds.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect"];
  let useDefaultAttributePrinterParser = 1;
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

// Stored IR may hold these by number, so a new one goes at the end.
def Kerf_Function : Kerf_Enum<"Function", "an elementwise function", [
  "neg", "abs", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh", "sigmoid", "erf", "sin",
  "cos", "floor", "ceil", "round", "not", "cast",
  "add", "sub", "mul", "div", "rem", "pow", "max", "min", "and", "or", "xor",
  "eq", "ne", "lt", "le", "gt", "ge", "select",
  "bitcast", "erfc", "atan2", "shl", "shr", "ushr"]>;

def Kerf_Combiner
    : Kerf_Enum<"Combiner", "how an update meets an element", ["replace", "add", "mul", "max"]>;

def Kerf_Activation
    : Kerf_Enum<"Activation", "an expert's activation", ["swish", "gelu", "gelu_tanh", "relu", "relu_squared"]>;

// What the ops of routed experts say of an expert, in both dialects.
defvar Kerf_ExpertAttributes = (ins Kerf_Activation:$activation, DefaultValuedAttr<F64Attr, "1.0">:$slope,
    DefaultValuedAttr<F64Attr, "0.0">:$limit, DefaultValuedAttr<F64Attr, "0.0">:$shift, UnitAttr:$transposed,
    DefaultValuedAttr<Kerf_Int, "0">:$total);
defvar Kerf_ExpertFormat = [{
  (`transposed` $transposed^)? (`slope` $slope^)? (`limit` $limit^)? (`shift` $shift^)? (`total` $total^)?
}];

// What attention and its gradient have in both dialects. The properties of these ops are a stored
// format. So the sinks, the key range and the row state share the operands `per_query`, where their
// types tell them apart, and the soft cap and the visible share are discardable attributes.
defvar Kerf_AttentionAccessors = [{
  ::mlir::Value getSinks() {
    return !getPerQuery().empty() && ::llvm::isa<::mlir::FloatType>(perQueryType(0)) ? getPerQuery()[0] : nullptr;
  }
  /// The first key that each query may see, and one past its last. It is empty if there is no limit.
  ::mlir::OperandRange getKeyRange() {
    return getPerQuery().drop_front(bool(getSinks())).drop_back(bool(getRowState()));
  }
  ::mlir::Value getRowState() {
    const size_t count = getPerQuery().size();
    return count > 0 && perQueryType(count - 1).isInteger(64) ? getPerQuery().back() : nullptr;
  }
  bool hasOrderedPerQuery() {
    const size_t first = bool(getSinks());
    return getKeyRange().empty() ||
           (getKeyRange().size() == 2 && perQueryType(first).isInteger(32) && perQueryType(first + 1).isInteger(32));
  }
  ::mlir::Type perQueryType(size_t index) {
    return ::llvm::cast<::mlir::ShapedType>(getPerQuery()[index].getType()).getElementType();
  }

  /// 0 stands for none.
  double getSoftCap() {
    auto cap = (*this)->getAttrOfType<::mlir::FloatAttr>("kerf.soft_cap");
    return cap ? cap.getValueAsDouble() : 0;
  }
  void setSoftCap(double cap) {
    if (cap != 0)
      (*this)->setDiscardableAttr("kerf.soft_cap", ::mlir::Builder(getContext()).getF64FloatAttr(cap));
  }
  /// The share of the scores that must be computed, if there are so many keys.
  double getVisibleShare(int64_t keys) {
    if (auto share = (*this)->getAttrOfType<::mlir::FloatAttr>("kerf.visible_share"))
      return share.getValueAsDouble();
    const double band = getWindow() > 0 ? std::min(1.0, double(getWindow()) / double(keys)) : 1;
    return getCausal() ? band * (1 - band / 2) : 1;
  }
  /// Takes the soft cap and the visible share of another attention, or of a gradient.
  void inheritFrom(::mlir::Operation *other) {
    for (const char *name : {"kerf.soft_cap", "kerf.visible_share"})
      if (::mlir::Attribute value = other->getDiscardableAttr(name))
        (*this)->setDiscardableAttr(name, value);
  }
}];

def Kerf_StepPhase : Kerf_Enum<"StepPhase", "a phase of a training step",
                               ["model", "loss", "optimizer", "statistics"]> {
  let genSpecializedAttr = 0;
}

def Kerf_StepPhaseAttr : EnumAttr<Kerf_Dialect, Kerf_StepPhase, "phase"> {
  let summary = "The scope of ops that kerf adds around a model";
  let description = [{
    `loss` is the loss and its gradient, `optimizer` is clipping and the update, and `statistics`
    is what `--stats-modules` and `--stop-on-nan` measure. All other ops are in the phase `model`,
    and have a module path as their scope.
  }];
  let assemblyFormat = "`<` $value `>`";
}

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
