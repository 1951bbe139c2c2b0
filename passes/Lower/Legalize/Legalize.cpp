// Afterwards every op is a view, part of a kernel, or the exact form of a library call. Composites
// that nothing else emits are decomposed, and then each op's LegalizeOpInterface rewrites it.

#include "ChannelsLast.h"
#include "ChunkLogits.h"
#include "Decomposition.h"
#include "ModelPass.h"
#include "OverlapExperts.h"
#include "Raising.h"
#include "SplitCollectives.h"
#include "Verifiers.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_LEGALIZEPASS
#include "kerf/Passes/Passes.h.inc"

static bool needsDecomposing(Operation *op) {
  auto call = dyn_cast<LibraryCallOpInterface>(op);
  return call ? !call.fitsLibrary() : !isa<KernelOpInterface>(op);
}

static LogicalResult legalizeEach(func::FuncOp model) {
  OpBuilder builder(model.getContext());
  for (auto op : llvm::make_early_inc_range(model.getOps<LegalizeOpInterface>())) {
    builder.setInsertionPoint(op);
    TensorBuilder b(builder, op.getLoc());
    if (Value replacement = op.legalize(b);
        replacement && failed(replaceChecked(op, replacement, "legalize")))
      return failure();
  }
  return success();
}

namespace {

struct Legalize : ModelPass<impl::LegalizePassBase<Legalize>, IrForm::Local> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    // This is the last moment at which dimensions are the model's own.
    if (failed(verifyPadding(model)))
      return failure();
    for (Operation &op : model.front())
      for (StringRef name : {attr::layout, attr::shape})
        op.removeDiscardableAttr(name);
    if (failed(raiseForLowering(model)))
      return failure();
    splitMarkedCollectives(model);
    overlapExperts(model);

    if (failed(decomposeWhere(model, needsDecomposing)))
      return failure();
    chunkLogits(model, std::max<int64_t>(chunkRows, 1), std::max<int64_t>(chunkBytes, 1));
    if (failed(legalizeEach(model)))
      return failure();
    keepChannelsLast(model);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
