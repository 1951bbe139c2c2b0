#include "kerf/Plan/Planning.h"

#include "RecomputeBudget.h"

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/ErrorCode.h"

#include <chrono>
#include <set>

namespace kerf {

static Status planAsGiven(ModuleOp module, const CompileOptions &options, Report &report,
                          const PlanHooks &hooks, const Cluster &cluster) {
  // A model's layers are alike, and so are their warnings.
  constexpr size_t maxWarnings = 10;
  std::set<std::string> warnings;
  Compiler compiler(
      module, options,
      [&](const Error &warning) {
        if (hooks.warn && warnings.insert(warning.message).second && warnings.size() <= maxWarnings)
          hooks.warn(warning);
      },
      hooks.verifies);

  KERF_TRY(compiler.prepare());
  if (hooks.prepared)
    hooks.prepared(module.lookupSymbol<func::FuncOp>("main"));
  const auto prepared = std::chrono::steady_clock::now();
  KERF_TRY(compiler.reshard());
  if (hooks.resharded)
    hooks.resharded(module.lookupSymbol<func::FuncOp>("main"));
  KERF_TRY(compiler.localize());
  report.partitionSeconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - prepared).count();
  if (warnings.size() > maxWarnings && hooks.warn)
    hooks.warn({"and " + std::to_string(warnings.size() - maxWarnings) + " more"});

  report.inputs = report.parameters = report.outputs = {};
  reportLayouts(module, report);
  KERF_TRY(compiler.lower());
  return reportProgram(module, report, cluster);
}

static Status planWithMicrobatches(OwningOpRef<ModuleOp> &module, CompileOptions &options,
                                   Report &report, const PlanHooks &hooks, const Cluster &cluster) {
  const bool hasTable = Schedule::isFile(options.schedule);
  if (options.microbatches != 0 || !options.mesh.find(nameOf(AxisRole::Pipeline)) || hasTable) {
    Status status = planAsGiven(*module, options, report, hooks, cluster);
    if (!status.ok() && hasTable && status.error().code == ErrorCode::MixesExamples)
      return Error{status.error().message, "give --schedule a table for one microbatch",
                   ErrorCode::MixesExamples};
    return status;
  }

  // The warnings of an attempt that is given up would be of a program that does not exist.
  std::vector<Error> warnings;
  PlanHooks quiet = hooks;
  quiet.warn = [&](const Error &warning) { warnings.push_back(warning); };
  OwningOpRef<ModuleOp> original = module->clone();
  Status status = planAsGiven(*module, options, report, quiet, cluster);
  if (status.ok() || status.error().code != ErrorCode::MixesExamples) {
    if (hooks.warn)
      llvm::for_each(warnings, hooks.warn);
    return status;
  }
  if (hooks.warn)
    hooks.warn(
        {status.error().message, "the pipeline has one microbatch, so its stages take turns"});
  options.microbatches = 1;
  module = std::move(original);
  return planAsGiven(*module, options, report, hooks, cluster);
}

Status planModel(OwningOpRef<ModuleOp> &module, CompileOptions &options, Report &report,
                 const PlanHooks &hooks, const Cluster &cluster, std::optional<int64_t> maxMemory) {
  if (options.train && options.recompute == Recompute::Auto) {
    auto planWith = [&](double share) -> Result<Report> {
      OwningOpRef<ModuleOp> copy = module->clone();
      CompileOptions tried = options;
      tried.recomputedShare = share;
      Report own = report;
      KERF_TRY(planWithMicrobatches(copy, tried, own, {.verifies = false}, cluster));
      return own;
    };
    const Result<double> share =
        findRecomputedShare(maxMemory.value_or(cluster.usableBytes()), planWith);
    // An error comes again below, with the warnings that lead up to it.
    options.recomputedShare = share.ok() ? *share : 1;
  }
  return planWithMicrobatches(module, options, report, hooks, cluster);
}

} // namespace kerf
