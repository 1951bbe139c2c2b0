// Lookups, and the check of their indices.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

LogicalResult GatherOp::verify() {
  if (failed(verifySubscripts(*this, getSpec(), operandAndResultTypes(*this))))
    return failure();
  return verifyLookup(*this, Subscripts::parse(getSpec()), "the result");
}

/// Whether the op only reorders one dimension of its table, as it does after a sort.
static bool onlyReorders(GatherOp op) {
  if (op.getIndices().size() != 1 || shapeOf(op.getTable()) != shapeOf(op) ||
      shapeOf(op.getIndices()[0]) != shapeOf(op))
    return false;
  const Subscripts spec = Subscripts::parse(op.getSpec());
  return llvm::all_of_zip(spec.tensors[0], spec.result(), [&](char own, char result) {
    return own == result || !spec.inResult(own);
  });
}

/// A rank that lacks an index gives zero for it, so a looked-up dimension is summed over. To sum a
/// table that is only reordered would send twice as much as to gather it.
ShardingRule GatherOp::getShardingRule() {
  ShardingRule rule = ruleFromSpec(*this, getSpec(), getNumOperands());
  for (Factor &factor : rule.factors) {
    factor.atomic = factor.isReduced();
    if (factor.atomic && onlyReorders(*this))
      factor.kind = FactorKind::Whole;
  }
  rule.weightUse = WeightUse::Table;
  return rule;
}

void GatherOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  setSpec(Subscripts::parse(getSpec()).split(parts).str());
}

void GatherOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  ShardingRule rule = getShardingRule();
  shiftIndices(builder, *this, rule, rule.tensors[0], offsetOf);
}

Value GatherOp::gradient(Backward &b, unsigned) {
  Subscripts spec = Subscripts::parse(getSpec());
  std::swap(spec.tensors.front(), spec.result());
  return b.scatterAdd(spec.str(), b.incoming,
                      llvm::map_to_vector(ValueRange(getIndices()), b.saved), shapeOf(getTable()));
}

OpKind GatherOp::getKind() { return OpKind::Lookup; }

/// The table is read under a condition, even if it has one row.
bool GatherOp::readsAtOwnIndex(unsigned operand) { return operand != 0; }

Value GatherOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  Subscripts spec = Subscripts::parse(getSpec());
  ElementIndex inTable = k.operandIndex(*this, 0, index);
  Value isInside;
  unsigned operand = 0;
  for (auto [letter, coordinate, size] :
       llvm::zip_equal(spec.tensors[0], inTable, shapeOf(getTable()))) {
    if (spec.inResult(letter))
      continue;
    coordinate = k.dynamic(k.operand(*this, ++operand, index, condition));
    isInside = k.b.both(isInside, k.isWithin(coordinate, 0, size));
  }
  Value guard = k.b.both(condition, isInside), found = k.element(getTable(), inTable, guard);
  // A load that is skipped gives zero already.
  auto loaded = found.getDefiningOp<exec::LoadOp>();
  if (auto widened = found.getDefiningOp<arith::ExtFOp>())
    loaded = widened.getIn().getDefiningOp<exec::LoadOp>();
  if (!isInside || (loaded && loaded.getCondition() == guard))
    return found;
  return k.b.apply(Function::Select, {isInside, found, k.b.integer(0, found.getType())});
}

LogicalResult CheckIndexOp::verify() {
  if (getLow() > 0 || getHigh() <= 0)
    return emitOpError("needs a range that holds 0");
  return success();
}

ShardingRule CheckIndexOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(*this), 1);
  for (Factor &factor : rule.factors)
    factor.readsPadding = true;
  return rule;
}

void CheckIndexOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

bool CheckIndexOp::readsAtOwnIndex(unsigned) { return true; }

Value CheckIndexOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  Value value = k.element(getInput(), index, condition);
  k.checkRange(*this, value, getLow(), getHigh(), condition);
  return value;
}

} // namespace kerf
