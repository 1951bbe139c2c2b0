// A whole compile that also fills in a report, as the commands and the embedding API share it.

#ifndef KERF_PLAN_PLANNING_H
#define KERF_PLAN_PLANNING_H

#include "kerf/Backend/Compile.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Plan/Report.h"

namespace kerf {

/// Any call may be null.
struct PlanHooks {
  /// These may look at the function, or change it, after a stage.
  std::function<void(func::FuncOp)> prepared, resharded;
  /// Hears each of the first few different warnings once.
  Compiler::WarningHandler warn;
  bool verifies = true; ///< As in `CompileContext`.
};

/// Leaves an exec program in `module`, and its plan in `report`. If the model cannot have the
/// microbatches that `pp` brings unasked, it is compiled again with one, which `options` then says.
/// `Recompute::Auto` keeps within `maxMemory`, or else within a device of the cluster.
Status planModel(OwningOpRef<ModuleOp> &module, CompileOptions &options, Report &report,
                 const PlanHooks &hooks = {}, const Cluster &cluster = Cluster::usual(),
                 std::optional<int64_t> maxMemory = {});

/// Adds to the exec program in `module` what profilers show beside their measurements: each op's
/// bytes and estimated time, and each buffer's owner.
Status annotateProgram(ModuleOp module, const Cluster &cluster = Cluster::usual());

} // namespace kerf

#endif // KERF_PLAN_PLANNING_H
