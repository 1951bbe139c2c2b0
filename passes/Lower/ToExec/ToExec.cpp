// Afterwards the module holds kernels and one exec.program in the place of @main, or of each
// rank's function.

#include "LowerSchedule.h"
#include "ModelPass.h"
#include "ProgramBuilder.h"
#include "Views.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_TOEXECPASS
#include "kerf/Passes/Passes.h.inc"

/// Whether `op` says how it is emitted, or is one of those that a program's structure is made of.
static bool hasLowering(Operation &op) {
  DenseElementsAttr contents;
  if (isa<KernelOpInterface>(op))
    return op.getNumResults() == 1;
  if (isa<ViewOpInterface>(op))
    return false;
  return isLibraryCall(&op) || isa<dist::SectionOp, func::ReturnOp>(op) ||
         matchPattern(&op, m_Constant(&contents));
}

static LogicalResult checkIsLowerable(Operation &op) {
  auto fail = [&](const char *before, const char *after, const char *remedy) {
    return emitError(op.getLoc(),
                     Error{before + quote(op.getName().getStringRef()) + after, remedy});
  };
  auto legalizable = dyn_cast<LegalizeOpInterface>(op);
  const bool isLowered = hasLowering(op);
  if ((legalizable && !legalizable.isLegal()) || (!isLowered && isa<CompositeOpInterface>(op)))
    return fail("", " is not in its legal form", "run kerf-legalize first");
  if (auto call = dyn_cast<LibraryCallOpInterface>(op); call && !call.fitsLibrary())
    return fail("no library runs ", " on these types and sizes", "give it CompositeOpInterface");
  if (isLowered)
    return success();
  if (isBarrier(&op))
    return fail("", " is not in its legal form", "run kerf-bucket-collectives first");
  if (isa<dist::TransferOp, dist::SumStagesOp>(op))
    return fail("", " joins two stages", "run kerf-cut-stages first");
  return fail("kerf cannot make a kernel of ", "",
              "write it with the ops of the kerf dialect, or give it CompositeOpInterface, "
              "KernelOpInterface (for one result) or LibraryCallOpInterface");
}

namespace {

struct ToExec : impl::ToExecPassBase<ToExec> {
  void runOnOperation() override {
    const ScopeInheritance scopes(getOperation());
    SmallVector<func::FuncOp> functions = getModelAt(getOperation(), IrForm::Cut, getArgument());
    if (functions.empty() || failed(lower(functions)))
      return signalPassFailure();
    for (func::FuncOp function : functions)
      function.erase();
  }

  LogicalResult lower(MutableArrayRef<func::FuncOp> functions) {
    KernelLibrary kernels(functions.front());
    std::vector<LoweredRank> ranks;
    for (func::FuncOp model : functions) {
      eraseDeadOps(model);
      for (Operation &op : model.front())
        if (failed(checkIsLowerable(op)))
          return failure();
      FailureOr<LoweredRank> rank = buildExecProgram(model, kernels);
      if (failed(rank))
        return failure();
      ranks.push_back(std::move(*rank));
    }
    std::optional<Schedule> schedule = scheduleOf(getOperation());
    return schedule ? lowerSchedule(ranks, *schedule) : success();
  }
};

} // namespace
} // namespace kerf
