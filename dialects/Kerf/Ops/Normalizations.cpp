// The composites that normalize rows: softmax and norm. They and their gradients compute 16-bit
// floats in f32.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

using enum Function;

static ShardingRule normalizesAlong(Value result, ArrayRef<int64_t> dims) {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(result), 1);
  for (int64_t dim : dims) {
    rule.factors[dim].kind = FactorKind::Whole;
    rule.factors[dim].decomposes = true;
  }
  return rule;
}

static Value sumAcross(Backward &b, Value input, ArrayRef<int64_t> dims) {
  return b.unreduce(b.reduce(Reduction::Sum, input, dims), shapeOf(input), dims);
}

LogicalResult SoftmaxOp::verify() { return verifyAscendingDims(*this, getDims(), rankOf(*this)); }

ShardingRule SoftmaxOp::getShardingRule() { return normalizesAlong(*this, getDims()); }

void SoftmaxOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDims(splitDims(rule, 0, parts, getDims()));
}

Value SoftmaxOp::gradient(Backward &b, unsigned) {
  Value y = b.widen(b.saved(getResult())), g = b.widen(b.incoming);
  Value centered = b.apply(Sub, {g, sumAcross(b, b.apply(Mul, {g, y}), getDims())});
  return b.cast(b.apply(Mul, {y, centered}), elementTypeOf(*this));
}

Value SoftmaxOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  auto across = [&](Reduction reduction, Value input) {
    return b.unreduce(b.reduce(reduction, input, getDims()), shapeOf(input), getDims());
  };
  Value x = b.widen(getInput());
  Value weights = b.apply(Exp, b.apply(Sub, {x, across(Reduction::Max, x)}));
  return b.cast(b.apply(Div, {weights, across(Reduction::Sum, weights)}), elementTypeOf(*this));
}

OpKind SoftmaxOp::getKind() { return OpKind::Normalization; }

LogicalResult NormOp::verify() { return verifyAscendingDims(*this, getDims(), rankOf(*this)); }

ShardingRule NormOp::getShardingRule() { return normalizesAlong(*this, getDims()); }

void NormOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDims(splitDims(rule, 0, parts, getDims()));
}

static Value meanOver(TensorBuilder &b, Value input, ArrayRef<int64_t> dims) {
  double count = 1;
  for (int64_t dim : dims)
    count *= shapeOf(input)[dim];
  return b.apply(Div, b.reduce(Reduction::Sum, input, dims), count);
}

/// With r the reciprocal root and y the result, this is r * (g - mean(g) - y * mean(g * y)), where
/// mean(g) belongs only to a centered norm. Only the input is saved.
Value NormOp::gradient(Backward &b, unsigned) {
  ArrayRef<int64_t> shape = shapeOf(*this);
  auto mean = [&](Value input) { return meanOver(b, input, getDims()); };
  auto spread = [&](Value perRow) { return b.unreduce(perRow, shape, getDims()); };
  auto center = [&](Value input) {
    return getCentered() ? b.apply(Sub, {input, spread(mean(input))}) : input;
  };
  Value x = center(b.widen(b.saved(getInput()))), g = b.widen(b.incoming);
  Value root =
      spread(b.apply(Rsqrt, b.apply(Add, mean(b.apply(Mul, {x, x})), getEps().convertToDouble())));
  Value y = b.apply(Mul, {x, root});
  Value along = b.apply(Mul, {y, spread(mean(b.apply(Mul, {g, y})))});
  return b.cast(b.apply(Mul, {root, b.apply(Sub, {center(g), along})}), elementTypeOf(*this));
}

Value NormOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  ArrayRef<int64_t> shape = shapeOf(*this);
  auto mean = [&](Value input) { return meanOver(b, input, getDims()); };
  Value x = b.widen(getInput());
  if (getCentered())
    x = b.apply(Sub, {x, b.unreduce(mean(x), shape, getDims())});
  Value scale =
      b.apply(Rsqrt, b.apply(Add, mean(b.apply(Mul, {x, x})), getEps().convertToDouble()));
  return b.cast(b.apply(Mul, {x, b.unreduce(scale, shape, getDims())}), elementTypeOf(*this));
}

bool NormOp::repeatsForward() { return true; }

OpKind NormOp::getKind() { return OpKind::Normalization; }

} // namespace kerf
