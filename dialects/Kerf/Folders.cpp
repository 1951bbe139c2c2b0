// Folds to values that exist already. Rewrites that build new ops are in kerf-simplify.

#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Pinned.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace kerf;

/// The only operand of an op that cannot change a tensor without changing its type.
static OpFoldResult foldUnchangedType(Operation *op) {
  if (op->getNumOperands() == 1 && op->getOperand(0).getType() == op->getResult(0).getType())
    return op->getOperand(0);
  return {};
}

OpFoldResult ElementwiseOp::fold(FoldAdaptor) {
  using enum Function;
  Function function = getFunction();
  OperandRange inputs = getInputs();
  if (function == Cast)
    return isPinned(*this) ? OpFoldResult() : foldUnchangedType(*this);
  if (function == Select) {
    if (std::optional<double> condition = splatValue(inputs[0]))
      return inputs[*condition != 0 ? 1 : 2];
    return {};
  }

  bool isBoolean = elementTypeOf(*this).isInteger(1);
  std::optional<double> identity;
  if (llvm::is_contained({Add, Sub, Or, Xor}, function))
    identity = 0;
  else if (llvm::is_contained({Mul, Div, Pow}, function) || (function == And && isBoolean))
    identity = 1;
  else
    return {};
  if (splatValue(inputs[1]) == identity)
    return inputs[0];
  if (!llvm::is_contained({Sub, Div, Pow}, function) && splatValue(inputs[0]) == identity)
    return inputs[1];
  return {};
}

OpFoldResult ReduceOp::fold(FoldAdaptor) { return foldUnchangedType(*this); }

OpFoldResult ConcatOp::fold(FoldAdaptor) { return foldUnchangedType(*this); }

OpFoldResult SliceOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<SliceOp>();
  OpFoldResult unchanged = foldUnchangedType(*this);
  // A slice that is one of several may be a part of a fused weight, and stays to be found.
  if (unchanged || !inner || inner.getDim() != getDim() || !inner->hasOneUse() ||
      !inner.getInput().hasOneUse())
    return unchanged;
  bool isOne = shapeOf(*this)[getDim()] == 1;
  setStart(inner.getStart() + getStart() * inner.getStep());
  setStep(isOne ? 1 : getStep() * inner.getStep());
  getInputMutable().assign(inner.getInput());
  return getResult();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<BroadcastOp>();
  if (!inner)
    return foldUnchangedType(*this);
  setDims(llvm::map_to_vector(inner.getDims(), [&](int64_t dim) { return getDims()[dim]; }));
  getInputMutable().assign(inner.getInput());
  OpFoldResult unchanged = foldUnchangedType(*this);
  return unchanged ? unchanged : getResult();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (inner) {
    setOrder(applyPermutation(inner.getOrder(), getOrder()));
    getInputMutable().assign(inner.getInput());
  }
  if (isIdentityPermutation(getOrder()))
    return getInput();
  return inner ? getResult() : OpFoldResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return foldUnchangedType(*this);
  getInputMutable().assign(inner.getInput());
  OpFoldResult unchanged = foldUnchangedType(*this);
  return unchanged ? unchanged : getResult();
}
