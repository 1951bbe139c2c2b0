#include "SavedValues.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Scope.h"

namespace kerf {

static bool isGather(Operation *op) { return isa<dist::BucketOp>(op); }

static bool isRepeatable(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() > 0 && !isa<dist::TransferOp>(op);
}

/// Computing the loss again would repeat its collectives, to save three numbers a token.
static bool isInLoss(Operation *op) { return scopeOf(op).phase() == StepPhase::Loss; }

SavedValues::SavedValues(func::FuncOp model, const Blocks &blocks, OpBuilder &builder,
                         Recompute recompute, ReshardAfterForward regather)
    : blocks(blocks), builder(builder), layouts(model), weightValues(findWeightValues(model)),
      constants(findConstants(model)) {
  int64_t lastGathered = -1;
  for (Operation &op : model.front())
    lastGathered = isGather(&op) ? blocks.of(&op) : lastGathered;

  for (Operation &op : model.front().without_terminator()) {
    if (!isRepeatable(&op))
      continue;
    if (isNormWithGain(&op))
      normalized.insert(op.getResult(0));
    // The last block's backward pass starts at once, so freeing its weights would save nothing.
    bool isFreed = regather == ReshardAfterForward::Always ||
                   (regather == ReshardAfterForward::Auto && blocks.of(&op) != lastGathered);
    auto isFromFreed = [&](Value operand) { return copied.contains(operand.getDefiningOp()); };
    if (isGather(&op) ? isFreed
        : weightValues.contains(op.getResult(0))
            ? llvm::any_of(op.getOperands(), isFromFreed)
            : isRecomputed(&op, isInLoss(&op) ? Recompute::None : recompute))
      copied.insert(&op);
  }
}

void SavedValues::shed(func::FuncOp model, ArrayRef<BackwardRead> reads, double share) {
  auto mayCopy = [&](Operation *op) {
    return copied.contains(op) || (isRepeatable(op) && !isGather(op) && !isInLoss(op) &&
                                   isRecomputed(op, Recompute::Full));
  };
  shedTensors(model, blocks, reads, share, mayCopy, copied);
}

/// Whether `op` is a norm, or only scales, shifts or casts one's result. The norm's gradient keeps
/// the input, and one pass over that gives all of these again.
bool SavedValues::isNormWithGain(Operation *op) const {
  using enum Function;
  if (isa<NormOp>(op))
    return true;
  Value result = op->getResult(0);
  const auto varying = llvm::filter_to_vector<2>(op->getOperands(), [&](Value operand) {
    return !weightValues.contains(operand) && !constants.contains(operand);
  });
  return (definedBy(result, Mul) || definedBy(result, Add) || definedBy(result, Cast)) &&
         varying.size() == 1 && normalized.contains(varying[0]);
}

/// Whether a layer needs an axis of `value` for its weight. It would gather a copy again.
bool SavedValues::isGatheredForLayer(Value value) const {
  const Layout own = layouts.get(value);
  auto sharesAxis = [&](Value operand) {
    return weightValues.contains(operand) &&
           llvm::any_of(layouts.get(operand).dims, [&](const Axes &axes) {
             return llvm::any_of(axes, [&](Axis axis) { return own.uses(axis); });
           });
  };
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return kindOf(user) == OpKind::Matmul && llvm::any_of(user->getOperands(), sharesAxis);
  });
}

bool SavedValues::isRecomputed(Operation *op, Recompute recompute) const {
  auto fusesWithIt = [&](Operation *user) {
    return fusesInto(op, user) && blocks.of(user) == blocks.of(op);
  };
  switch (recompute) {
  case Recompute::None:
  case Recompute::Auto:
    if (normalized.contains(op->getResult(0)) && !isGatheredForLayer(op->getResult(0)))
      return true;
    // A norm in f32 reads a 16-bit value, and that is the one to keep.
    if (definedBy(op->getResult(0), Function::Cast) &&
        bytesOf(op->getResult(0)) > bytesOf(op->getOperand(0)))
      return true;
    return llvm::all_of(op->getUsers(), fusesWithIt);
  case Recompute::Selective:
    return !isContextConstraint(op) && isKind(op, {OpKind::Elementwise, OpKind::Broadcast,
                                                   OpKind::Movement, OpKind::Normalization});
  case Recompute::Full:
    return (isPure(op) || isConstraint(op)) && op->getNumRegions() == 0;
  }
  return false;
}

void SavedValues::enter(int64_t next) {
  if (std::exchange(block, next) == next)
    return;
  copies.clear();
  barriers.clear();
}

bool SavedValues::isCopied(Value value) const {
  Operation *op = value.getDefiningOp();
  return copied.contains(op) && blocks.of(op) == block;
}

Value SavedValues::get(Value value) {
  if (!isCopied(value))
    return value;
  if (Value copy = copies.lookupOrNull(value))
    return copy;

  Operation *op = value.getDefiningOp();
  Value copy;
  if (isGather(op)) {
    copy = moveInBucket(builder, blocks, block, Traffic::BackwardWeights, op->getOperand(0),
                        op->getDiscardableAttr(attr::layout));
  } else {
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value operand) { return operandOfCopy(operand); });
    Operation *clone = builder.clone(*op);
    clone->setOperands(operands);
    copy = clone->getResult(0);
  }
  copies.map(value, copy);
  return copy;
}

/// A copy that read the forward pass's own operands would be merged with its original.
Value SavedValues::operandOfCopy(Value value) {
  Operation *op = value.getDefiningOp();
  if (isCopied(value) || weightValues.contains(value) || (op && op->getNumOperands() == 0))
    return get(value);
  if (Value barrier = barriers.lookupOrNull(value))
    return barrier;
  auto barrier = RematOp::create(builder, value.getLoc(), value.getType(), value, block);
  layouts.set(barrier, layouts.get(value));
  barrier->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  barriers.map(value, barrier.getResult());
  return barrier;
}

} // namespace kerf
