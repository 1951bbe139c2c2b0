// With bf16, the ops that Narrowing.h finds compute in bf16, and the weights that they read are
// bf16. No op computes in f16 afterwards. With f32, every float is f32.
//
//   einsum(%x : f32, %w : f32)   =>   einsum(cast %x : bf16, %w : bf16)
//
// Kernels and matrix products accumulate in f32 either way.

#include "ModelPass.h"
#include "Narrowing.h"

#include "kerf/Dialect/Pinned.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Dialect/TrainingNotes.h"

namespace kerf {
#define GEN_PASS_DEF_SETPRECISIONPASS
#include "kerf/Passes/Passes.h.inc"

/// `x.float()` of an f32 tensor is that tensor, so an export shows every later reader of `x` behind
/// the cast. A norm that casts its argument must not widen its caller's residual stream that way.
static void confineCastsOfNorms(func::FuncOp model) {
  for (NormOp norm : model.getOps<NormOp>()) {
    Operation *cast = norm.getInput().getDefiningOp();
    if (!isPinned(cast))
      continue;
    const StringRef module = scopeOf(cast).path();
    if (!module.empty() && !scopeOf(cast->getOperand(0).getDefiningOp()).isInside(module))
      cast->getResult(0).replaceUsesWithIf(cast->getOperand(0), [&](OpOperand &use) {
        return !scopeOf(use.getOwner()).isInside(module);
      });
  }
}

namespace {

class Retyper {
public:
  Retyper(func::FuncOp model, bool narrows)
      : model(model), types(model.getContext()), narrows(narrows),
        keepsF32(hasNarrowWeights(model)),
        narrowOps(narrows ? findNarrowOps(model) : DenseSet<Operation *>()) {}

  void run() {
    // Retyping an op's operands hides the type that it had.
    SmallVector<std::pair<Operation *, Type>> targets;
    for (Operation &op : model.front().without_terminator()) {
      const Type own = floatTypeOf(&op);
      targets.emplace_back(&op, narrowOps.contains(&op) ? types.getBF16Type() : widened(own));
    }
    for (AttentionOp attention : model.getOps<AttentionOp>())
      if (attention.getMask() && narrowOps.contains(attention))
        saturateMask(attention.getMaskMutable()[0]);
    for (NamedTensor tensor : NamedTensor::all(model))
      if (!tensor.isOutput() && (!narrows || tensor.isWeight()))
        retype(tensor.value(), typeOfArgument(tensor.value()));
    for (auto [op, target] : targets)
      visit(op, target);
    updateSignature(model);
    eraseDeadOps(model);
  }

private:
  Type widened(Type own) { return own && (!narrows || own.isF16()) ? types.getF32Type() : own; }

  /// A weight that only wide ops read is not rounded.
  Type typeOfArgument(Value value) {
    const Type own = elementTypeOf(value);
    auto isNarrow = [&](Operation *user) { return narrowOps.contains(user); };
    const bool isReadNarrow = value.use_empty() || llvm::any_of(value.getUsers(), isNarrow);
    return narrows && isReadNarrow && (!keepsF32 || own.isF16()) ? types.getBF16Type()
                                                                 : widened(own);
  }

  static bool isOtherFloat(Value value, Type target) {
    return isa<FloatType>(elementTypeOf(value)) && elementTypeOf(value) != target;
  }

  void retype(Value value, Type target) {
    if (!isOtherFloat(value, target))
      return;
    original[value] = elementTypeOf(value);
    value.setType(typeOf(value).clone(target));
  }

  static void castOperand(OpOperand &operand, Type element) {
    OpBuilder builder(operand.getOwner());
    TensorBuilder b(builder, operand.getOwner()->getLoc());
    if (std::optional<double> number = splatValue(operand.get()))
      return operand.set(b.splat(*number, shapeOf(operand.get()), element));
    // Widening is exact, so it need not be done and undone.
    Value source = operand.get();
    while (isCast(source.getDefiningOp()) && isa<FloatType>(elementTypeOf(source)) &&
           byteWidth(elementTypeOf(source)) > 2)
      source = source.getDefiningOp()->getOperand(0);
    const bool isUndone = element.isBF16() && elementTypeOf(source) == element;
    operand.set(isUndone ? source : b.cast(operand.get(), element));
  }

  /// Masks hold the lowest f32, which would round to minus infinity and turn hidden rows into NaN.
  void clamp(SplatOp splat) {
    double largest =
        APFloat::getLargest(narrows ? APFloat::BFloat() : APFloat::IEEEsingle()).convertToDouble();
    double number = splat.getNumber();
    if (isa<FloatType>(elementTypeOf(splat)) && std::isfinite(number) && std::abs(number) > largest)
      splat.setValueAttr(types.getF64FloatAttr(std::copysign(largest, number)));
  }

  /// The same for a mask whose numbers are known only at run time, just before it is narrowed.
  void saturateMask(OpOperand &use) {
    Value mask = use.get();
    if (Operation *source = mask.getDefiningOp(); narrowOps.contains(source)) {
      if (onlyMoves(source))
        saturateMask(source->getOpOperand(0));
      return;
    }
    const std::optional<NamedTensor> argument = NamedTensor::of(mask);
    if (!elementTypeOf(mask).isF32() || splatValue(mask) || (argument && argument->isWeight()))
      return;
    OpBuilder builder(use.getOwner());
    TensorBuilder b(builder, use.getOwner()->getLoc());
    const double lowest = -APFloat::getLargest(APFloat::BFloat()).convertToDouble();
    use.set(b.apply(Function::Select, {b.apply(Function::Gt, mask, -INFINITY),
                                       b.apply(Function::Max, mask, lowest), mask}));
  }

  void visit(Operation *op, Type target) {
    if (auto splat = dyn_cast<SplatOp>(op)) {
      if (!narrows || !keepsF32)
        clamp(splat);
      if (!narrows)
        retype(splat, types.getF32Type());
    } else if (!takesAnyFloat(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (Type element = original.lookup(operand.get()))
          castOperand(operand, element);
    } else if (target) {
      op->removeDiscardableAttr(attr::pinned);
      for (OpOperand &operand : op->getOpOperands())
        if (isOtherFloat(operand.get(), target) && !(isCast(op) && splatValue(operand.get())))
          castOperand(operand, target);
      for (Value result : op->getResults())
        retype(result, target);
    }
  }

  func::FuncOp model;
  Builder types;
  bool narrows, keepsF32;
  DenseSet<Operation *> narrowOps;
  DenseMap<Value, Type> original; ///< The element type that a retyped value had.
};

/// Only these can be frozen without a wider copy, and still be saved as they were.
void noteNarrowWeights(func::FuncOp model, Precision precision) {
  SmallVector<Attribute> names;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (const Type element = elementTypeOf(tensor.value());
        tensor.isWeight() &&
        (element.isBF16() || (element.isF16() && precision == Precision::Model)))
      names.push_back(tensor.get(attr::param));
  if (!names.empty())
    setTrainingNote(model->getParentOfType<ModuleOp>(), note::narrowWeights,
                    ArrayAttr::get(model.getContext(), names));
}

struct SetPrecision : ModelPass<impl::SetPrecisionPassBase<SetPrecision>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    if (train)
      noteNarrowWeights(model, precision);
    if (precision == Precision::Model)
      return success();
    if (precision == Precision::BF16)
      confineCastsOfNorms(model);
    Retyper(model, precision == Precision::BF16).run();
    return success();
  }
};

} // namespace
} // namespace kerf
