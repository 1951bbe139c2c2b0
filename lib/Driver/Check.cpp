// `kerf check`: the mesh against one rank.
//
// In f32 the two must agree closely. In 16 bits both are off by rounding, by an amount that depends
// on the model, so one rank also runs in f32. The mesh may be a few times as far from that as one
// rank in 16 bits is.

#include "Commands.h"
#include "FirstDifference.h"
#include "ReferenceComparison.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace kerf::driver {
namespace {

constexpr double limitInF32 = 1e-4;
constexpr const char *roundingNote = ". In 16 bits or TF32, rounding alone can do this: check "
                                     "first with --precision f32, without --tf32";

struct Figure {
  std::string name;
  double distance, limit;

  bool differs() const { return distance > limit; }
};

struct Comparison {
  std::vector<Figure> figures;
  bool isAgainstF32 = false;
};

} // namespace

/// The distance from 1 to the next number of the model's narrowest float, if that has 16 bits.
static std::optional<double> narrowEpsilon(func::FuncOp model, Precision precision) {
  constexpr double ofBF16 = 0x1p-7, ofF16 = 0x1p-10;
  if (precision != Precision::Model)
    return precision == Precision::BF16 ? std::optional(ofBF16) : std::nullopt;
  std::optional<double> epsilon;
  for (Operation &op : model.front())
    for (Value operand : op.getOperands()) {
      // Upstream ops also take scalars.
      Type element = getElementTypeOrSelf(operand);
      if (element.isBF16())
        return ofBF16;
      if (element.isF16())
        epsilon = ofF16;
    }
  return epsilon;
}

/// How far two orders of summation may drift apart.
static double fixedLimit(const Options &options) {
  constexpr double limitInTF32 = 5e-3;
  // A gradient has come through every layer twice.
  return options.run.tf32 ? limitInTF32 * (options.compile.train ? 2 : 1) : limitInF32;
}

static Result<Comparison> compareWithOneRank(const ReferenceComparison &trial) {
  KERF_LET(distances, compareRuns(trial.split, trial.whole));
  Comparison comparison;
  for (const auto &[name, distance] : distances)
    comparison.figures.push_back({name, distance, fixedLimit(trial.split.options)});
  return comparison;
}

static Result<Comparison> compareWithF32(const ReferenceComparison &trial, const Job &exact,
                                         double epsilon) {
  constexpr double slack = 4;
  KERF_LET(distances, compareRuns(trial.split, exact));
  KERF_LET(roundings, compareRuns(trial.whole, exact));
  // One rank may be lucky in a small gradient, so none counts as closer than the median.
  double least = epsilon / 2;
  if (exact.options.compile.train) {
    auto all = llvm::to_vector(llvm::make_second_range(roundings));
    llvm::sort(all);
    least = std::max(least, all[all.size() / 2]);
  }
  Comparison comparison{.isAgainstF32 = true};
  for (const auto &[name, distance] : distances) {
    if (!std::isfinite(roundings[name]))
      return Error{(exact.options.compile.train ? name : quote(name)) +
                       " overflows in 16 bits even on one rank, so nothing can be compared",
                   "check with --precision f32"};
    comparison.figures.push_back(
        {name, distance,
         std::max(slack * std::max(roundings[name], least), fixedLimit(exact.options))});
  }
  return comparison;
}

static Status judge(const Job &split, const Comparison &comparison) {
  const int64_t ranks = llvm::product_of(llvm::make_second_range(split.report.mesh), int64_t(1));
  const CompileOptions &options = split.options.compile;
  if (ranks == 1 && split.options.target == TargetKind::Cpu && options.microbatches <= 1 &&
      options.recompute == Recompute::None)
    split.warn(
        {"both sides run on one CPU rank, so this shows little more than that the model runs",
         "give a --mesh, or --target cuda"});
  auto describe = [&](const Figure &figure) -> std::string {
    return llvm::formatv("{0} on {1} {2}{3} rank{4} is {5:e1} of its norm from one CPU rank's{6}",
                         options.train ? figure.name : quote(figure.name), ranks,
                         split.options.emulate ? "emulated " : "",
                         StringRef(choiceName(split.options.target)).upper(), ranks == 1 ? "" : "s",
                         figure.distance, comparison.isAgainstF32 ? " in f32" : "");
  };
  const std::vector<Figure> &figures = comparison.figures;
  const Figure &worst = *std::ranges::max_element(
      figures, {}, [](const Figure &figure) { return figure.distance / figure.limit; });
  const std::string limit =
      llvm::formatv(comparison.isAgainstF32 ? "{0:e1}" : "{0:e0}", worst.limit);

  if (worst.differs()) {
    std::string hint;
    if (options.train) {
      hint = llvm::formatv("{0} of {1} figures differ; 'kerf check' without --train names the "
                           "first op that does in the forward pass",
                           llvm::count_if(figures, std::mem_fn(&Figure::differs)), figures.size());
    } else {
      Result<std::string> found = findFirstDifference(split.options, worst.limit);
      hint = found.ok() ? *found : "cannot tell which op differs first: " + found.error().message;
    }
    return Error{describe(worst) + ", past the limit of " + limit,
                 hint + (worst.limit > limitInF32 ? roundingNote : "")};
  }

  if (worst.limit >= 0.5)
    split.warn({"rounding alone moves one rank's results so far that this check shows little",
                "check with --precision f32"});
  const std::string within = comparison.isAgainstF32
                                 ? "as closely as one rank's rounding allows (" + limit + ").\n"
                                 : "within " + limit + ".\n";
  // A model has many gradients, so only the one that is nearest to its limit is named.
  if (options.train)
    return print("At worst, " + describe(worst) + ".\nThe loss and every gradient match, " +
                 within);
  for (const Figure &figure : figures)
    KERF_TRY(print(describe(figure) + ".\n"));
  return print("The outputs match, " + within);
}

Status checkCommand(const Options &options) {
  KERF_LET(folder, TemporaryFolder::create());
  ReferenceComparison trial(options);
  KERF_TRY(trial.import());
  const std::optional<double> epsilon =
      narrowEpsilon(trial.whole.model(), options.compile.precision);
  Job exact(trial.whole.options);
  exact.options.compile.precision = Precision::F32;

  // The model is kept, so that whatever is refused is refused before any data is made.
  OwningOpRef<ModuleOp> imported = trial.whole.module().clone();
  for (Job *job : {&trial.split, &trial.whole}) {
    KERF_TRY(job->compile());
    KERF_TRY(checkMachine(*job));
  }
  if (epsilon) {
    KERF_TRY(importWhole(exact));
    KERF_TRY(exact.compile());
    KERF_TRY(checkMachine(exact));
  }

  // In 16 bits, a near tie may send one token to another expert on the mesh alone, which one rank's
  // rounding does not foretell. In TF32 it may flip a ReLU. Unlike a fault, that seldom happens
  // again with other inputs.
  int64_t drawsLeft = (epsilon || options.run.tf32) && options.run.inputs.empty() ? 3 : 1;
  rt::RunRequest &request = trial.split.options.run;
  while (true) {
    KERF_TRY(
        completeFiles(trial.split, imported->lookupSymbol<func::FuncOp>("main"), folder->path));
    if (epsilon)
      KERF_TRY(runOnce(exact, request, folder->path + "/f32.safetensors"));
    KERF_TRY(trial.run(folder->path));
    KERF_LET(comparison,
             epsilon ? compareWithF32(trial, exact, *epsilon) : compareWithOneRank(trial));
    if (--drawsLeft == 0 || llvm::none_of(comparison.figures, std::mem_fn(&Figure::differs)))
      return judge(trial.split, comparison);
    KERF_TRY(print("The results differ, perhaps by a near tie, so other inputs are drawn.\n"));
    request.inputs.clear();
    request.train.seed = std::max<int64_t>(request.train.seed, 0) ^ (drawsLeft << 32);
  }
}

} // namespace kerf::driver
