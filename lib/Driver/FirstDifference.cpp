// Both programs are compiled again with intermediate values as extra outputs. The outputs are added
// after resharding, in the layouts that the values have anyway, so the plan under test is
// unchanged.

#include "FirstDifference.h"

#include "ReferenceComparison.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace kerf::driver {
namespace {

/// An op's place in the prepared function, which is the same on every mesh.
constexpr StringLiteral numberAttr = "check.number";
/// The values that one round keeps, so that a large model takes several rounds.
constexpr int64_t maxProbedBytes = int64_t(1) << 29;

struct Probe {
  std::string description;
  int64_t bytes;
  SmallVector<int64_t> operands; ///< The numbers of the ops that it reads.
};

std::string outputName(int64_t number) { return "check.probe." + std::to_string(number); }

std::string describe(Operation &op) {
  std::string text = op.getName().getStringRef().str();
  if (auto elementwise = dyn_cast<ElementwiseOp>(op))
    text += " " + stringifyEnum(elementwise.getFunction()).str();
  if (StringRef path = scopeOf(&op).label(); !path.empty())
    return text + " in " + quote(path);
  if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
    return text + " on line " + std::to_string(place.getLine());
  return text;
}

std::optional<int64_t> numberOf(Operation *op) {
  auto number = op ? op->getAttrOfType<IntegerAttr>(numberAttr) : nullptr;
  return number ? std::optional(number.getInt()) : std::nullopt;
}

std::vector<Probe> numberOps(func::FuncOp model) {
  std::vector<Probe> probes;
  Builder builder(model.getContext());
  for (Operation &op : model.front().without_terminator()) {
    if (op.getNumResults() == 0)
      continue;
    op.setDiscardableAttr(numberAttr, builder.getI64IntegerAttr(probes.size()));
    Probe &probe = probes.emplace_back(Probe{describe(op), bytesOf(op.getResult(0))});
    for (Value operand : op.getOperands())
      if (std::optional<int64_t> number = numberOf(operand.getDefiningOp()))
        probe.operands.push_back(*number);
  }
  return probes;
}

/// `value` once nothing is pending in it, or null if a linear op carries its sum on.
Value completed(Value value, const LayoutTable &layouts) {
  while (value && !layouts.get(value).pending.empty()) {
    auto user = llvm::find_if(
        value.getUsers(), [](Operation *op) { return isa<dist::DistDialect>(op->getDialect()); });
    value = user == value.getUsers().end() ? Value() : user->getResult(0);
  }
  return value;
}

/// Returns the ops of `wanted` too, and removes from it those that cannot be returned.
void addOutputs(func::FuncOp model, std::set<int64_t> &wanted) {
  LayoutTable layouts(model);
  Builder builder(model.getContext());
  SmallVector<DictionaryAttr> attributes;
  model.getAllResultAttrs(attributes);
  std::set<int64_t> added;
  Operation *terminator = model.front().getTerminator();
  for (Operation &op : model.front()) {
    std::optional<int64_t> number = numberOf(&op);
    op.removeDiscardableAttr(numberAttr);
    Value value =
        number && wanted.contains(*number) ? completed(op.getResult(0), layouts) : Value();
    if (!value || !added.insert(*number).second)
      continue;
    terminator->insertOperands(terminator->getNumOperands(), value);
    attributes.push_back(
        builder.getDictionaryAttr({{attr::output, builder.getStringAttr(outputName(*number))},
                                   {attr::layout, layouts.toAttr(layouts.get(value))}}));
  }
  updateSignature(model);
  model.setAllResultAttrs(attributes);
  wanted = std::move(added);
}

std::string verdict(const Probe &probe, double distance, double operandDistance) {
  return llvm::formatv("the first op that differs is {0}, by {1:e1}, from operands that differ by "
                       "{2:e1}. Unless that op magnifies rounding errors, this is a bug in kerf: "
                       "please report it",
                       probe.description, distance, operandDistance);
}

} // namespace

Result<std::string> findFirstDifference(const Options &options, double tolerance) {
  std::vector<Probe> probes;
  std::map<int64_t, double> known;
  size_t next = 0;
  do {
    ReferenceComparison trial(options);
    trial.split.printsWarnings = false;
    KERF_TRY(trial.import());
    std::set<int64_t> wanted;
    auto pick = [&](func::FuncOp model) {
      probes = numberOps(model);
      for (int64_t bytes = 0; next < probes.size() && bytes < maxProbedBytes; ++next) {
        wanted.insert(next);
        bytes += probes[next].bytes;
      }
    };
    auto expose = [&](func::FuncOp model) { addOutputs(model, wanted); };
    KERF_TRY(trial.split.compile({pick, expose}));
    KERF_TRY(trial.whole.compile({numberOps, expose}));

    KERF_LET(folder, TemporaryFolder::create());
    KERF_TRY(trial.run(folder->path));
    KERF_LET(distances, compareRuns(trial.split, trial.whole));
    for (int64_t number : wanted) {
      double distance = known[number] = distances[outputName(number)], operandDistance = 0;
      for (int64_t operand : probes[number].operands)
        operandDistance = std::max(operandDistance, known[operand]);
      if (distance > tolerance)
        return verdict(probes[number], distance, operandDistance);
    }
  } while (next < probes.size());
  return std::string(
      "no op differs once its result is stored, which points to a fused kernel or "
      "to the last collective, or to a near tie. Unless it is that, this is a bug in kerf: "
      "please report it");
}

} // namespace kerf::driver
