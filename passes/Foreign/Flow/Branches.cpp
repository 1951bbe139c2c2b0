// A branch is the side that it takes, if that is known, and otherwise a select among all its sides.

#include "Flattener.h"

#include "kerf/Support/Formatting.h"

namespace kerf::foreign {

bool isBranch(Operation *op) {
  return op->getNumRegions() > 0 && op->getNumOperands() == 1 &&
         llvm::is_contained({"stablehlo.case", "stablehlo.if", "scf.if", "scf.index_switch"},
                            op->getName().getStringRef());
}

namespace {

struct Cases {
  /// Each region with the selector's value that chooses it.
  SmallVector<std::pair<int64_t, Region *>> listed;
  Region *otherwise;
};

} // namespace

static Cases casesOf(Operation *op) {
  if (isNamed(op, "scf.index_switch")) {
    Cases cases{{}, &op->getRegion(0)};
    for (auto [value, region] : llvm::zip(integersOf(op, "cases"), op->getRegions().drop_front()))
      cases.listed.emplace_back(value, &region);
    return cases;
  }
  Cases cases{{}, &op->getRegions().back()};
  for (auto [index, region] : llvm::enumerate(op->getRegions().drop_back()))
    cases.listed.emplace_back(isNamed(op, "stablehlo.case") ? index : 1, &region);
  return cases;
}

FailureOr<Values> Flattener::branch(Operation *op, Value selector, Frame &frame) {
  const Cases cases = casesOf(op);
  auto take = [&](Region *region) -> FailureOr<Values> {
    FailureOr<Values> results = region->empty() ? Values() : follow(*region, {}, frame);
    standFor(op, frame);
    return results;
  };
  if (cases.listed.empty())
    return take(cases.otherwise);
  if (const std::optional<int64_t> chosen = known.integer(selector)) {
    for (auto [value, region] : cases.listed)
      if (value == *chosen)
        return take(region);
    return take(cases.otherwise);
  }

  auto speculate = [&](Region *region, Value condition) {
    speculation.enter(condition);
    FailureOr<Values> results = take(region);
    speculation.leave();
    return results;
  };
  SmallVector<std::pair<Value, Values>> sides;
  Value noneSoFar;
  for (auto [value, region] : cases.listed) {
    const Value taken =
        op->getName().stripDialect() == "if" ? selector : builder.equals(selector, value);
    const Value notTaken = builder.negate(taken);
    noneSoFar = noneSoFar ? builder.both(noneSoFar, notTaken) : notTaken;
    FailureOr<Values> results = speculate(region, taken);
    if (failed(results))
      return failure();
    sides.emplace_back(taken, *results);
  }
  FailureOr<Values> results = speculate(cases.otherwise, noneSoFar);
  if (failed(results))
    return failure();
  for (const auto &[taken, own] : sides) {
    if (!llvm::equal(ValueRange(own).getTypes(), ValueRange(*results).getTypes()))
      return fail(
          {"the sides of " + quote(op->getName().getStringRef()) + " differ in their shapes",
           "kerf computes every side and selects one, so pad them to one shape"});
    for (auto [result, other] : llvm::zip_equal(*results, own))
      result = builder.select(taken, other, result);
  }
  return results;
}

} // namespace kerf::foreign
