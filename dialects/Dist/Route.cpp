// Reordering the parts that the ranks hold.

#include "../Kerf/Rules.h"
#include "../Kerf/Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/Dist.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf::dist {

LogicalResult RouteOp::verify() {
  if (failed(verifyAscendingDims(*this, getDims(), rankOf(*this))))
    return failure();
  int64_t parts = 1;
  for (int64_t dim : getDims())
    parts *= shapeOf(*this)[dim];
  if (getDims().empty() || std::ssize(getSources()) != parts)
    return emitOpError() << "needs some dimensions, and a source for each of their " << parts
                         << " parts";
  if (!isPermutationVector(getSources()))
    return emitOpError("needs its sources to name each part once");
  return success();
}

ShardingRule RouteOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(*this), 1);
  for (int64_t dim : getDims())
    rule.factors[dim].atomic = rule.factors[dim].even = true;
  return rule;
}

void RouteOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDims(splitDims(rule, 0, parts, getDims()));
}

Value RouteOp::gradient(Backward &b, unsigned) {
  StringAttr why;
  if (getWhy())
    why = b.builder.getStringAttr("in the backward pass, " + *getWhy());
  return RouteOp::create(b.builder, b.location, getType(), b.incoming, getDims(),
                         invertPermutationVector(getSources()), why);
}

} // namespace kerf::dist
