// The ops that only direct training, and that return their input by the time they are lowered.

#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

ShardingRule DetachOp::getShardingRule() {
  return ShardingRule::pointwise(shapeOf(*this), 1, Linearity::Joint);
}

void DetachOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

Value DetachOp::gradient(Backward &, unsigned) { return {}; }

OpKind DetachOp::getKind() { return OpKind::Movement; }

bool DetachOp::isLegal() { return false; }

Value DetachOp::legalize(TensorBuilder &) { return getInput(); }

SmallVector<Value> DetachOp::exportUpstream(ExportBuilder &) { return {getInput()}; }

LogicalResult DropoutOp::verify() { return verifyRate(*this, getRate()); }

ShardingRule DropoutOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 1); }

void DropoutOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

bool DropoutOp::isLegal() { return false; }

Value DropoutOp::legalize(TensorBuilder &) { return getInput(); }

SmallVector<Value> DropoutOp::exportUpstream(ExportBuilder &) { return {getInput()}; }

ShardingRule RematOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 1); }

Value RematOp::gradient(Backward &b, unsigned) { return b.incoming; }

ShardingRule FenceOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 1); }

Value FenceOp::gradient(Backward &b, unsigned) { return b.incoming; }

} // namespace kerf
