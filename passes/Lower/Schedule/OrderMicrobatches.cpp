// Afterwards a step is a prologue, the work for one microbatch, and an epilogue: everything that
// reads a sum over the microbatches comes after the last of those sums.

#include "BackwardSlice.h"
#include "ModelPass.h"

#include "kerf/Support/ErrorCode.h"

namespace kerf {
#define GEN_PASS_DEF_ORDERMICROBATCHESPASS
#include "kerf/Passes/Passes.h.inc"

/// Gathers the weights in the prologue, and not in each block of each microbatch.
static void gatherWeightsFirst(func::FuncOp model) {
  const DenseSet<Value> weights = findWeightValues(model);
  SmallVector<Value> gathered;
  for (dist::AllGatherOp gather : model.getOps<dist::AllGatherOp>())
    if (gather->hasAttr(attr::bucket) && weights.contains(gather.getOperand()))
      gathered.push_back(gather);
  const DenseSet<Value> needed = backwardSlice(model, gathered);
  SmallVector<Operation *> prologue;
  for (Operation &op : model.front())
    if (givesAnyOf(op, needed))
      prologue.push_back(&op);
  for (Operation *op : llvm::reverse(prologue)) {
    op->removeDiscardableAttr(attr::bucket);
    op->moveBefore(&model.front(), model.front().begin());
  }
}

namespace {

struct OrderMicrobatches
    : ModelPass<impl::OrderMicrobatchesPassBase<OrderMicrobatches>, IrForm::Cut> {
  LogicalResult runOnModel(func::FuncOp model) override {
    // A pipeline's ranks have their epilogues from kerf-cut-stages.
    if (model->hasAttr(attr::rank))
      return success();
    if (getOperation()->hasAttr(attr::keepsWeights) && !model.getOps<dist::AccumulateOp>().empty())
      gatherWeightsFirst(model);
    // For each value of the epilogue, a sum that it waits for.
    DenseMap<Value, Operation *> waitsFor;
    SmallVector<Operation *> epilogue;
    for (Operation &op : model.front().without_terminator()) {
      Operation *sum = nullptr;
      for (Value operand : op.getOperands())
        sum = sum ? sum : waitsFor.lookup(operand);
      if (isa<dist::AccumulateOp>(op) && sum)
        return emitError(sum->getLoc(),
                         Error{"the model sums over its batch and then goes on with each example, "
                               "so it cannot run one microbatch at a time",
                               useOneMicrobatch.str(), ErrorCode::MixesExamples});
      if (sum)
        epilogue.push_back(&op);
      for (Value result : op.getResults())
        waitsFor[result] = isa<dist::AccumulateOp>(op) ? &op : sum;
    }
    for (Operation *op : epilogue)
      op->moveBefore(model.front().getTerminator());
    return success();
  }
};

} // namespace
} // namespace kerf
