// Afterwards every broadcast has one use. Repeating a broadcast costs nothing once it is fused,
// while sharing one would make its users share a layout.

#include "ModelPass.h"

namespace kerf {
#define GEN_PASS_DEF_CLONEBROADCASTSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct CloneBroadcasts : ModelPass<impl::CloneBroadcastsPassBase<CloneBroadcasts>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    OpBuilder builder(&getContext());
    for (Operation &op : llvm::reverse(model.front())) {
      if (op.use_empty() || op.hasOneUse())
        continue;
      std::optional<ShardingRule> rule = getShardingRule(&op);
      if (!rule || !rule->isExpansion())
        continue;
      for (OpOperand &use : llvm::make_early_inc_range(op.getUses())) {
        builder.setInsertionPoint(use.getOwner());
        use.set(builder.clone(op)->getResult(0));
      }
    }
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
