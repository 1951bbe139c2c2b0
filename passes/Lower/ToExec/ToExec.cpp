// Afterwards the module holds kernels and one exec.program in the place of @main, or of each
// rank's function.

#include "LowerSchedule.h"
#include "ModelPass.h"
#include "ProgramBuilder.h"
#include "Views.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Wording.h"

namespace kerf {
#define GEN_PASS_DEF_TOEXECPASS
#include "kerf/Passes/Passes.h.inc"

static LogicalResult checkIsLowerable(Operation &op) {
  auto einsum = dyn_cast<EinsumOp>(op);
  auto scatter = dyn_cast<ScatterAddOp>(op);
  if ((einsum && einsum.getSpec() != matmulSpec) || (scatter && scatter.getSpec() != scatterSpec) ||
      isa<SoftmaxOp, NormOp, DetachOp, DropoutOp, BarrierOp>(op))
    return emitError(op.getLoc(),
                     Error{quote(op.getName().getStringRef()) + " is not in its legal form",
                           isa<BarrierOp>(op) ? "run kerf-bucket-collectives first"
                                              : "run kerf-legalize first"});
  if (isa<dist::TransferOp, dist::SumStagesOp>(op))
    return emitError(op.getLoc(), Error{quote(op.getName().getStringRef()) + " joins two stages",
                                        "run kerf-cut-stages first"});
  DenseElementsAttr contents;
  if (isa_and_nonnull<KerfDialect, dist::DistDialect>(op.getDialect()) || isa<func::ReturnOp>(op) ||
      matchPattern(&op, m_Constant(&contents)))
    return success();
  return emitError(op.getLoc(),
                   Error{"kerf cannot make a kernel of " + quote(op.getName().getStringRef()),
                         "write it with the ops of the kerf dialect"});
}

namespace {

struct ToExec : impl::ToExecPassBase<ToExec> {
  void runOnOperation() override {
    SmallVector<func::FuncOp> functions = getModelAt(getOperation(), Stage::Cut, getArgument());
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
    return schedule ? addTimetable(ranks, *schedule) : success();
  }
};

} // namespace
} // namespace kerf
