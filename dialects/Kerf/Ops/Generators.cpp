// The ops with no operands: splat and iota.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

LogicalResult SplatOp::verify() {
  if (isa<FloatAttr>(getValue()) && !isa<FloatType>(elementTypeOf(*this)))
    return emitOpError() << "needs a whole number for " << elementTypeOf(*this);
  return success();
}

ShardingRule SplatOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 0); }

void SplatOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

OpKind SplatOp::getKind() { return OpKind::Generator; }

bool SplatOp::isCheap() { return true; }

Value SplatOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate>, Value) {
  Type type = k.b.computeType(elementTypeOf(*this));
  auto integer = dyn_cast<IntegerAttr>(getValue());
  return integer ? k.b.integer(integer.getInt(), type) : k.b.number(getNumber(), type);
}

LogicalResult IotaOp::verify() { return verifyDim(*this, getDim(), rankOf(*this)); }

ShardingRule IotaOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(*this), 0);
  rule.factors[getDim()].atomic = true;
  return rule;
}

void IotaOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

void IotaOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  Value offset = offsetOf(getDim());
  if (!offset)
    return;
  builder.setInsertionPointAfter(*this);
  TensorBuilder b(builder, getLoc());
  Value global = b.apply(Function::Add, {getResult(), b.broadcast(offset, shapeOf(*this), {})});
  getResult().replaceAllUsesExcept(global, global.getDefiningOp());
}

OpKind IotaOp::getKind() { return OpKind::Generator; }

bool IotaOp::isCheap() { return true; }

Value IotaOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value) {
  return k.valueOf(index[getDim()]);
}

} // namespace kerf
