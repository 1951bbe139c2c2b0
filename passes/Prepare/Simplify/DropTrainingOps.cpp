// Afterwards nothing is left that matters only in training, so it cannot stand between ops that
// other passes would join.
//
//   select(%isPadding, detach %row, %row)   =>   %row

#include "ModelPass.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {
#define GEN_PASS_DEF_DROPTRAININGOPSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct DropTrainingOps : ModelPass<impl::DropTrainingOpsPassBase<DropTrainingOps>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    for (Operation &op : model.front()) {
      if (auto attention = dyn_cast<AttentionOp>(op)) {
        attention.removeDropoutAttr();
        attention.removeStreamAttr();
        if (attention.getRowState()) {
          Subscripts spec = Subscripts::parse(attention.getSpec());
          spec.tensors.erase(spec.tensors.end() - 2);
          attention.setSpec(spec.str());
          attention.getRowStateMutable().clear();
        }
      }
      auto select = dyn_cast<ElementwiseOp>(op);
      if (isa<DetachOp, DropoutOp>(op) || (select && select.getFunction() == Function::Select &&
                                           op.getOperand(1) == op.getOperand(2)))
        op.getResult(0).replaceAllUsesWith(op.getOperands().back());
    }
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
