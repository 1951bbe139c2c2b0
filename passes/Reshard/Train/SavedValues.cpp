#include "SavedValues.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"

namespace kerf {

static bool isGather(Operation *op) { return isa<dist::BucketOp>(op); }

SavedValues::SavedValues(func::FuncOp model, const Blocks &blocks, OpBuilder &builder,
                         Recompute recompute, ReshardAfterForward regather)
    : blocks(blocks), builder(builder), weightValues(findWeightValues(model)) {
  int64_t lastGathered = -1;
  for (Operation &op : model.front())
    lastGathered = isGather(&op) ? blocks.of(&op) : lastGathered;

  for (Operation &op : model.front().without_terminator()) {
    if (op.getNumResults() != 1 || op.getNumOperands() == 0 || isa<dist::TransferOp>(op))
      continue;
    // The last block's backward pass starts at once, so freeing its weights would save nothing.
    bool isFreed = regather == ReshardAfterForward::Always ||
                   (regather == ReshardAfterForward::Auto && blocks.of(&op) != lastGathered);
    auto isFromFreed = [&](Value operand) { return copied.contains(operand.getDefiningOp()); };
    // Computing the loss again would repeat its collectives, to save three numbers a token.
    bool isLoss = scopeOf(&op).phase() == StepPhase::Loss;
    if (isGather(&op) ? isFreed
        : weightValues.contains(op.getResult(0))
            ? llvm::any_of(op.getOperands(), isFromFreed)
            : isRecomputed(&op, isLoss ? Recompute::None : recompute))
      copied.insert(&op);
  }
}

bool SavedValues::isRecomputed(Operation *op, Recompute recompute) const {
  auto fusesWithIt = [&](Operation *user) {
    return fusesInto(op, user) && blocks.of(user) == blocks.of(op);
  };
  switch (recompute) {
  case Recompute::None:
    // A norm in f32 reads a 16-bit value, and that is the one to keep.
    if (definedBy(op->getResult(0), Function::Cast) &&
        bytesOf(op->getResult(0)) > bytesOf(op->getOperand(0)))
      return true;
    return llvm::all_of(op->getUsers(), fusesWithIt);
  case Recompute::Selective:
    return isKind(
        op, {OpKind::Elementwise, OpKind::Broadcast, OpKind::Movement, OpKind::Normalization});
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
  LayoutTable layouts(barrier);
  layouts.set(barrier, layouts.get(value));
  barrier->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  barriers.map(value, barrier.getResult());
  return barrier;
}

} // namespace kerf
