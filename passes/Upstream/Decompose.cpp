// The kerf ops that no upstream op resembles, in terms of those that one does.

#include "Export.h"

#include "kerf/Dialect/Model.h"

namespace kerf {

namespace {

struct Exporter final : ExportBuilder {
  using ExportBuilder::ExportBuilder;

  Value loopNest(Operation *op, LoopBody body) override {
    ScalarBuilder b(location, builder);
    return loopNestUpstream(b, op, body);
  }

  Value scatterLoop(Combiner combiner, Value updates, Value indices, Value table) override {
    ScalarBuilder b(location, builder);
    return scatterUpstream(b, combiner, updates, indices, table);
  }
};

} // namespace

/// None if the op stays. Another dialect's composite does, for its owner to lower.
static SmallVector<Value> decompose(Exporter &b, Operation *op) {
  if (auto exported = dyn_cast<ExportOpInterface>(op))
    return exported.exportUpstream(b);
  if (auto composite = dyn_cast<CompositeOpInterface>(op);
      composite && isa<KerfDialect>(op->getDialect()))
    return {composite.decompose(b.builder)};
  if (isBarrier(op))
    return {op->getOperand(0)};
  return {};
}

void decomposeForExport(func::FuncOp model) {
  OpBuilder builder(model.getContext());
  // Attention leaves a softmax.
  for (bool changed = true; std::exchange(changed, false);)
    for (Operation &op : llvm::make_early_inc_range(model.front())) {
      builder.setInsertionPoint(&op);
      Exporter b(builder, op.getLoc());
      if (SmallVector<Value> results = decompose(b, &op); !results.empty()) {
        op.replaceAllUsesWith(results);
        op.erase();
        changed = true;
      }
    }
  eraseDeadOps(model);
}

} // namespace kerf
