// Afterwards the loss reads the logits whole: `tp` is not carried into it, so they are gathered.

#include "ModelPass.h"

#include "kerf/Dialect/Roles.h"

namespace kerf {
#define GEN_PASS_DEF_GATHERLOGITSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct GatherLogits : ModelPass<impl::GatherLogitsPassBase<GatherLogits>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    LayoutTable layouts(model);
    const std::optional<Axis> tp = findRole(model, AxisRole::Tensor);
    if (!tp || tp->size == 1)
      return success();
    auto isLoss = [](Operation *op) { return scopeOf(op).phase() == StepPhase::Loss; };
    const DenseSet<Value> constants = findConstants(model);
    DenseMap<Value, Value> gathered;
    for (Operation &op : model.front().without_terminator())
      for (OpOperand &operand : op.getOpOperands()) {
        Value value = operand.get();
        if (!isLoss(&op) || !value.getDefiningOp() || isLoss(value.getDefiningOp()) ||
            constants.contains(value))
          continue;
        Value &whole = gathered[value];
        if (!whole) {
          OpBuilder builder(&op);
          whole = FenceOp::create(builder, op.getLoc(), value);
          whole.getDefiningOp()->setDiscardableAttr(attr::confine, layouts.toAttr(*tp));
        }
        operand.set(whole);
      }
    return success();
  }
};

} // namespace
} // namespace kerf
