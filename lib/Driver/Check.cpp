// `kerf check`: the mesh against one rank.

#include "Commands.h"
#include "FirstDifference.h"
#include "Trial.h"
#include "kerf/Support/Wording.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::driver {

constexpr double toleranceInF32 = 1e-4;
constexpr const char *roundingNote = ". In 16 bits or TF32, rounding alone can do this: check "
                                     "first with --precision f32, without --tf32";

/// How far two orders of summation may drift apart, in the narrowest float that the model uses.
static double toleranceOf(func::FuncOp model, const CompileOptions &options, bool tf32) {
  // A gradient has come through every layer twice.
  const double passes = options.train ? 2 : 1;
  const double forF16 = 5e-3 * passes, forBF16 = 4e-2 * passes;
  // TF32 keeps as many bits as f16.
  const double forF32 = tf32 ? forF16 : toleranceInF32;
  if (!options.precision.empty())
    return options.precision == "bf16" ? forBF16 : forF32;
  double tolerance = forF32;
  for (Operation &op : model.front())
    for (Value operand : op.getOperands()) {
      // Upstream ops also take scalars.
      Type element = getElementTypeOrSelf(operand);
      tolerance = std::max(tolerance, element.isBF16() ? forBF16 : element.isF16() ? forF16 : 0);
    }
  return tolerance;
}

/// A model has many gradients, so only the one that is furthest off is named.
static Status judgeTraining(const std::map<std::string, double> &distances,
                            const std::string &subject, double tolerance) {
  const auto &[what, distance] = *llvm::max_element(distances, llvm::less_second());
  std::string line = llvm::formatv("{0} on {1} is {2:e1} of its norm from one CPU rank's", what,
                                   subject, distance);
  if (distance > tolerance) {
    auto differs = [&](const auto &entry) { return entry.second > tolerance; };
    return Error{line + llvm::formatv(", past the limit of {0:e0}", tolerance).str(),
                 llvm::formatv("{0} of {1} figures differ; 'kerf check' without --train names the "
                               "first op that does in the forward pass{2}",
                               llvm::count_if(distances, differs), distances.size(),
                               tolerance > toleranceInF32 ? roundingNote : "")};
  }
  return print(llvm::formatv("At worst, {0}.\nThe loss and every gradient match, within {1:e0}.\n",
                             line, tolerance)
                   .str());
}

static Status compare(Trial &trial, double tolerance) {
  KERF_LET(distances, trial.run());
  const Job &split = trial.split;
  int64_t ranks = llvm::product_of(llvm::make_second_range(split.report.mesh), int64_t(1));
  const CompileOptions &options = split.options.compile;
  if (ranks == 1 && split.options.target == "cpu" && options.microbatches <= 1 &&
      options.recompute == "none")
    split.warn(
        {"both sides run on one CPU rank, so this shows little more than that the model runs",
         "give a --mesh, or --target cuda"});
  std::string subject =
      llvm::formatv("{0} {1}{2} rank{3}", ranks, split.options.emulate ? "emulated " : "",
                    StringRef(split.options.target).upper(), ranks == 1 ? "" : "s");
  if (options.train)
    return judgeTraining(distances, subject, tolerance);
  for (const auto &[name, distance] : distances) {
    std::string line = llvm::formatv("{0} on {1} is {2:e1} of its norm from one CPU rank's",
                                     quote(name), subject, distance);
    if (distance > tolerance) {
      Result<std::string> found = findFirstDifference(split.options, tolerance);
      if (found.ok() && tolerance > toleranceInF32)
        *found += roundingNote;
      return Error{line + llvm::formatv(", past the limit of {0:e0}", tolerance).str(),
                   found.ok() ? *found
                              : "cannot tell which op differs first: " + found.error().message};
    }
    KERF_TRY(print(line + ".\n"));
  }
  return print(llvm::formatv("The outputs match, within {0:e0}.\n", tolerance).str());
}

Status checkCommand(const Options &options) {
  KERF_LET(folder, TemporaryFolder::create());
  Trial trial(options);
  // The mesh is compiled first, so that a bad layout map is refused before any data is made.
  KERF_TRY(trial.import());
  KERF_TRY(trial.split.compile());
  double tolerance = toleranceOf(trial.whole.model(), options.compile, options.run.tf32);
  KERF_TRY(completeFiles(trial.split, trial.whole.model(), folder->path));
  KERF_TRY(trial.whole.compile());
  return compare(trial, tolerance);
}

} // namespace kerf::driver
