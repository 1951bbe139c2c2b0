// A loop is its body, once for each trip. The condition must be known each time that it is reached.

#include "Flattener.h"
#include "Syntax/AttributeText.h"

#include "kerf/Import/Limits.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace kerf::foreign {

bool isLoop(Operation *op) {
  return op->getNumRegions() > 0 &&
         llvm::is_contained({"stablehlo.while", "scf.while", "scf.for", "affine.for"},
                            op->getName().getStringRef());
}

static Error dependsOnData() {
  return {"the number of this loop's trips depends on data, so kerf cannot unroll it",
          "give the loop a fixed length, as lax.scan does, and keep the state with a select once "
          "it is done"};
}

LogicalResult Flattener::checkTrips(double trips, Region &body) {
  if (trips > double(limits::trips))
    return fail({llvm::formatv("this loop makes more than the limit of {0} trips", limits::trips),
                 "kerf unrolls loops, so compile the loop's body and call it repeatedly"});
  return trips * double(leastOps(body)) > double(limits::ops) ? failForSize() : success();
}

/// For a loop that counts up to a bound, as JAX's do. One that is too long is then refused at once.
std::optional<double> Flattener::predictTrips(Operation *loop, const Frame &frame) const {
  Block &test = loop->getRegion(0).front(), &body = loop->getRegion(1).front();
  Operation *compare = test.back().getOperand(0).getDefiningOp();
  if (!isNamed(compare, "stablehlo.compare") ||
      readEnum(compare->getAttr("comparison_direction")) != "LT")
    return std::nullopt;
  auto counter = dyn_cast<BlockArgument>(compare->getOperand(0));
  if (!counter || counter.getOwner() != &test)
    return std::nullopt;
  Operation *sum = body.back().getOperand(counter.getArgNumber()).getDefiningOp();
  if (!isNamed(sum, "stablehlo.add") ||
      sum->getOperand(0) != body.getArgument(counter.getArgNumber()))
    return std::nullopt;
  // These are constants of the source, which no trip changes.
  const auto bound = known.integer(compare->getOperand(1)),
             step = known.integer(sum->getOperand(1));
  const auto first = known.integer(frame.values.lookup(counter));
  if (!bound || !first || step.value_or(0) < 1)
    return std::nullopt;
  return std::ceil((double(*bound) - double(*first)) / double(*step));
}

FailureOr<Values> Flattener::unrollWhile(Operation *op, Values carried, Frame &frame) {
  for (int64_t trip = 0;; ++trip) {
    const FailureOr<Values> test = follow(op->getRegion(0), carried, frame);
    if (failed(test))
      return failure();
    standFor(op, frame);
    const std::optional<int64_t> continues = known.integer(test->front());
    if (!continues)
      return fail(dependsOnData());
    if (!isStableHlo(op))
      carried.assign(test->begin() + 1, test->end());
    if (*continues == 0)
      return carried;
    const auto predicted = trip == 0 && isStableHlo(op) ? predictTrips(op, frame) : std::nullopt;
    if (failed(checkTrips(predicted.value_or(trip + 1), op->getRegion(1))))
      return failure();
    FailureOr<Values> next = follow(op->getRegion(1), carried, frame);
    if (failed(next))
      return failure();
    carried = std::move(*next);
  }
}

FailureOr<Values> Flattener::unrollFor(Operation *op, const Values &operands, Frame &frame) {
  auto loop = cast<LoopLikeOpInterface>(op);
  const Type type = op->getRegion(0).getArgument(0).getType();
  const unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  const bool isUnsigned = op->hasAttr("unsignedCmp");
  auto read = [&](std::optional<OpFoldResult> bound) -> std::optional<double> {
    std::optional<int64_t> number;
    if (auto value = dyn_cast_if_present<Value>(bound.value_or(nullptr)))
      number = known.integer(frame.values.lookup(value));
    else if (bound)
      number = cast<IntegerAttr>(cast<Attribute>(*bound)).getInt();
    if (!number)
      return std::nullopt;
    return double(*number) + (isUnsigned && *number < 0 ? std::ldexp(1.0, int(width)) : 0);
  };
  // An affine loop starts at the greatest result of one map, and ends at the least of another.
  auto evaluate = [&](affine::AffineBound bound, bool isLower) -> std::optional<double> {
    SmallVector<Attribute> inputs, results;
    for (Value input : llvm::make_range(bound.operandBegin(), bound.operandEnd()))
      if (const std::optional<int64_t> number = known.integer(frame.values.lookup(input)))
        inputs.push_back(builder.getIndexAttr(*number));
    if (inputs.size() != bound.getNumOperands() ||
        failed(bound.getMap().constantFold(inputs, results)))
      return std::nullopt;
    const auto all = llvm::map_to_vector(results, [&](Attribute each) { return *read(each); });
    return isLower ? *llvm::max_element(all) : *llvm::min_element(all);
  };
  auto affine = dyn_cast<affine::AffineForOp>(op);
  const auto first =
                 affine ? evaluate(affine.getLowerBound(), true) : read(loop.getSingleLowerBound()),
             end = affine ? evaluate(affine.getUpperBound(), false)
                          : read(loop.getSingleUpperBound()),
             step = read(loop.getSingleStep());
  if (!first || !end || !step)
    return fail(dependsOnData());
  if (*step < 1)
    return fail({"the step of this loop is not positive"});
  const double trips = std::ceil((*end - *first) / *step);
  if (failed(checkTrips(trips, op->getRegion(0))))
    return failure();
  // Past this, a double does not hold every integer.
  if (constexpr double exact = 0x1p53; std::abs(*first) > exact || std::abs(*end) > exact)
    return fail({"the bounds of this loop are past the limit of 2^53"});

  Values carried(ArrayRef(operands).take_back(op->getNumResults()));
  for (int64_t trip = 0; double(trip) < trips; ++trip) {
    standFor(op, frame);
    const APInt counter(64, int64_t(*first + double(trip) * *step), /*isSigned=*/true);
    carried.insert(
        carried.begin(),
        builder.constant(builder.getIntegerAttr(type, counter.sextOrTrunc(width)), false));
    FailureOr<Values> next = follow(op->getRegion(0), carried, frame);
    if (failed(next))
      return failure();
    carried = std::move(*next);
  }
  return carried;
}

} // namespace kerf::foreign
