#include "Narrowing.h"

#include "Sensitivity.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Pinned.h"

namespace kerf {

bool isCast(Operation *op) {
  auto elementwise = dyn_cast_if_present<ElementwiseOp>(op);
  return elementwise && elementwise.getFunction() == Function::Cast;
}

bool onlyMoves(Operation *op) {
  return isKind(op, {OpKind::Broadcast, OpKind::Movement, OpKind::Lookup});
}

bool hasNarrowWeights(func::FuncOp model) {
  return llvm::any_of(NamedTensor::all(model), [](NamedTensor tensor) {
    const Type element = elementTypeOf(tensor.value());
    return tensor.isWeight() && (element.isBF16() || element.isF16());
  });
}

bool takesAnyFloat(Operation *op) {
  if (auto elementwise = dyn_cast<ElementwiseOp>(op))
    return elementwise.getFunction() != Function::Bitcast;
  return isa_and_nonnull<KerfDialect>(op->getDialect()) || isConstraint(op);
}

Type floatTypeOf(Operation *op) {
  if (!takesAnyFloat(op) || isa<SplatOp>(op))
    return {};
  for (Value value : isCast(op) ? ValueRange(op->getResults()) : ValueRange(op->getOperands()))
    if (isa<FloatType>(elementTypeOf(value)))
      return elementTypeOf(value);
  return {};
}

/// Whether `value` is a sine or a cosine, perhaps scaled, that the model has cast. That is the end
/// of a rotary embedding's f32, which no matmul shows where both the query and the key are rotated.
static bool isCastRotation(Value value) {
  bool wasCast = false;
  while (Operation *op = value.getDefiningOp()) {
    const bool scales = definedBy(value, Function::Mul) && splatValue(op->getOperand(1));
    if (!isPinned(op) && !onlyMoves(op) && !scales)
      break;
    wasCast |= isPinned(op);
    value = op->getOperand(0);
  }
  return wasCast && (definedBy(value, Function::Sin) || definedBy(value, Function::Cos));
}

namespace {

/// In the order of promotion.
enum class Width : uint8_t {
  Any, ///< A splat, or no float.
  Narrow,
  /// Wide, but the model may have meant its own type, and a narrow matmul can show that it did.
  Yielding,
  /// From a buffer or a statistic. Some exports lose casts, so only the matmul itself narrows this.
  Wide
};

class Narrowing {
public:
  explicit Narrowing(func::FuncOp model)
      : model(model), keepsF32(hasNarrowWeights(model)), sensitivity(model) {}

  DenseSet<Operation *> run() {
    promote();
    findForced();
    promote();
    narrowMoves();
    return std::move(narrow);
  }

private:
  Width widthOf(Value value) const { return widths.lookup(value); }

  bool hasNarrow(ValueRange values) const {
    return llvm::any_of(values, [&](Value value) { return widthOf(value) == Width::Narrow; });
  }

  bool staysWide(Type element) const { return keepsF32 && byteWidth(element) > 2; }

  Width widthOf(NamedTensor argument) const {
    const Type element = elementTypeOf(argument.value());
    if (!isa<FloatType>(element))
      return Width::Any;
    if (element.isBF16() || (argument.isWeight() && !staysWide(element)))
      return Width::Narrow;
    // An f16 buffer was converted together with the weights, and a scalar promotes nothing.
    return argument.isInput() || element.isF16() || rankOf(argument.value()) == 0 ? Width::Yielding
                                                                                  : Width::Wide;
  }

  /// A norm or a softmax computes in f32 inside, so casts on both sides of it change nothing.
  bool isBetweenCasts(Operation *op) const {
    Operation *before = op->getOperand(0).getDefiningOp();
    return kindOf(op) == OpKind::Normalization && isPinned(before) &&
           hasNarrow(before->getOperands()) &&
           (forced.contains(op) || llvm::all_of(op->getUsers(), [&](Operation *after) {
              return isPinned(after) && llvm::all_of(after->getUsers(), [&](Operation *reader) {
                       return forced.contains(reader);
                     });
            }));
  }

  Width infer(Operation *op, Type element) const {
    if (element.isBF16())
      return Width::Narrow;
    if (staysWide(element))
      return Width::Yielding;
    if (isCast(op))
      return element.isF16() && !isPinned(op) && isa<FloatType>(elementTypeOf(op->getOperand(0)))
                 ? Width::Narrow
                 : Width::Yielding;

    Width widest = Width::Any;
    for (Value operand : op->getOperands())
      widest = std::max(widest, widthOf(operand));
    if (widest == Width::Any || sensitivity.isMagnified(op))
      return std::max(widest, Width::Yielding);
    if (auto attention = dyn_cast<AttentionOp>(op)) {
      const Value mask = attention.getMask();
      const bool isBiased = mask && widthOf(mask) != Width::Narrow && sensitivity.isGraded(mask);
      return hasNarrow(op->getOperands().take_front(3)) && !isBiased ? Width::Narrow
                                                                     : Width::Yielding;
    }
    if (kindOf(op) == OpKind::Matmul) {
      const bool readsTable = llvm::any_of(op->getOperands(), [&](Value operand) {
        return widthOf(operand) == Width::Wide && sensitivity.isTable(operand);
      });
      return hasNarrow(op->getOperands()) && !readsTable ? Width::Narrow : Width::Yielding;
    }
    if (widest == Width::Narrow && isStatistic(op))
      return Width::Wide;
    if (widest != Width::Yielding)
      return widest;
    const bool yields = hasNarrow(op->getOperands()) &&
                        (forced.contains(op) || llvm::any_of(op->getOperands(), isCastRotation));
    return yields || isBetweenCasts(op) ? Width::Narrow : Width::Yielding;
  }

  void promote() {
    narrow.clear();
    for (unsigned index : llvm::seq(model.getNumArguments()))
      widths[model.getArgument(index)] = widthOf(NamedTensor::argument(model, index));
    for (Operation &op : model.front()) {
      const Type element = floatTypeOf(&op);
      const Width width = element ? infer(&op, element) : Width::Yielding;
      if (width == Width::Narrow)
        narrow.insert(&op);
      for (Value result : op.getResults())
        if (auto type = dyn_cast<RankedTensorType>(result.getType());
            type && isa<FloatType>(type.getElementType()) && !isa<SplatOp>(op))
          widths[result] = width;
    }
  }

  void findForced() {
    for (Operation &op : llvm::reverse(model.front())) {
      if (kindOf(&op) == OpKind::Matmul
              ? !narrow.contains(&op)
              : !forced.contains(&op) || widthOf(op.getResult(0)) == Width::Wide ||
                    sensitivity.isMagnified(&op))
        continue;
      forced.insert(&op);
      for (Value operand : op.getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && floatTypeOf(source) && !isCast(source) && widthOf(operand) != Width::Any)
          forced.insert(source);
    }
  }

  /// Rounding before a copy gives the same as rounding after it, and moves half the bytes.
  void narrowMoves() {
    for (Operation &op : llvm::reverse(model.front()))
      if (Type element = floatTypeOf(&op);
          element && !staysWide(element) && (onlyMoves(&op) || isPinned(&op)) &&
          llvm::all_of(op.getUsers(), [&](Operation *user) { return narrow.contains(user); }))
        narrow.insert(&op);
  }

  func::FuncOp model;
  bool keepsF32;
  Sensitivity sensitivity;
  DenseMap<Value, Width> widths;
  DenseSet<Operation *> narrow;
  DenseSet<Operation *> forced; ///< Narrow matmuls, and the ops that reach one through no cast.
};

} // namespace

DenseSet<Operation *> findNarrowOps(func::FuncOp model) { return Narrowing(model).run(); }

} // namespace kerf
