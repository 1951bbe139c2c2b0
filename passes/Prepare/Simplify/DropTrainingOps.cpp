// Afterwards nothing is left that matters only in training, so it cannot stand between ops that
// other passes would join.
//
//   select(%isPadding, detach %row, %row)   =>   %row

#include "ModelPass.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TrainingNotes.h"

namespace kerf {
#define GEN_PASS_DEF_DROPTRAININGOPSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// Training what is left would learn something else, so the module records a refusal.
void noteLoss(ModuleOp module, StringRef key, const std::string &lost) {
  if (!findTrainingNote(module, key))
    noteRefusal(module,
                Error{"the module was pre-processed for a forward pass, which removed " + lost,
                      "start from the imported model, or pre-process it with "
                      "--kerf-preprocess=train"},
                key);
}

struct DropTrainingOps : ModelPass<impl::DropTrainingOpsPassBase<DropTrainingOps>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    bool drops = false, detaches = false;
    for (Operation &op : model.front()) {
      drops |= isa<DropoutOp>(op);
      detaches |= isa<DetachOp>(op);
      if (auto attention = dyn_cast<AttentionOp>(op)) {
        drops |= attention.getDropoutAttr() != nullptr;
        attention.removeDropoutAttr();
        attention.removeStreamAttr();
        if (attention.getRowState()) {
          Subscripts spec = Subscripts::parse(attention.getSpec());
          spec.tensors.erase(spec.tensors.end() - 2);
          attention.setSpec(spec.str());
          attention.getPerQueryMutable().erase(attention.getPerQuery().size() - 1);
        }
      }
      auto select = dyn_cast<ElementwiseOp>(op);
      if (isa<DetachOp, DropoutOp>(op) || (select && select.getFunction() == Function::Select &&
                                           op.getOperand(1) == op.getOperand(2)))
        op.getResult(0).replaceAllUsesWith(op.getOperands().back());
    }
    eraseDeadOps(model);
    if (drops)
      noteLoss(getOperation(), note::dropoutRefusal, "its dropout");
    if (detaches)
      noteLoss(getOperation(), note::refusal, "the ops that stop its gradients");
    return success();
  }
};

} // namespace
} // namespace kerf
