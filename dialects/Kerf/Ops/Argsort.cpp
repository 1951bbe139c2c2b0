// Sorting and top-k. Over a dimension that is split in two, the best 3 of 1,000 keys are found so:
//
//   each rank lists the indices of its own best 3, in its row of a 2x3 table    kerf.candidates
//   the tables are summed, and so are the 6 keys that they name                 two all-reduces
//   every rank takes the best 3 of those 6                                      kerf.argsort

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Runtime/Calls/Argsort.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

using enum Function;

/// A candidate costs six times a key's bytes, so a larger share of the keys is as soon gathered.
constexpr int64_t keysPerCandidate = 32;

/// `dim` needs two letters of a gather's spec.
constexpr int64_t mostDims = 50;

LogicalResult ArgsortOp::verify() {
  if (failed(verifyDim(*this, getDim(), rankOf(getKeys()))))
    return failure();
  if (rankOf(getKeys()) > mostDims)
    return emitOpError() << "takes at most " << mostDims << " dimensions";
  SmallVector<int64_t> shape(shapeOf(getKeys()));
  if (rankOf(*this) == std::ssize(shape))
    shape[getDim()] = std::min(shape[getDim()], shapeOf(*this)[getDim()]);
  return verifyResult(*this, shape, elementTypeOf(*this));
}

ShardingRule ArgsortOp::getShardingRule() {
  ShardingRule rule = unrelatedAlong(*this, getDim());
  rule.linearity = Linearity::None;
  Factor &keys = rule.factors.back();
  keys.decomposes = shapeOf(*this)[getDim()] <= keys.size / keysPerCandidate;
  return rule;
}

void ArgsortOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

Value ArgsortOp::gradient(Backward &, unsigned) { return {}; }

OpKind ArgsortOp::getKind() { return OpKind::Opaque; }

/// The first `count` of `labels` that are not 0. Both are in order along `dim`.
static Value firstLabels(TensorBuilder &b, Value labels, int64_t dim, int64_t count) {
  return b.takeAlong(labels, dim, b.argsort(b.apply(Eq, labels, 0), dim, count));
}

/// A lookup in a split dimension is a sum, which would not keep the sign of a zero or of a NaN.
static Value takeExactly(TensorBuilder &b, Value keys, int64_t dim, Value indices) {
  Value wide = b.widen(keys);
  const Type type = elementTypeOf(wide);
  Value bits = b.bitcast(wide, b.builder.getIntegerType(type.getIntOrFloatBitWidth()));
  return b.bitcast(b.takeAlong(bits, dim, indices), type);
}

Value ArgsortOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const int64_t dim = getDim(), length = shapeOf(getKeys())[dim], count = shapeOf(*this)[dim];
  // There is a row for each piece, so no later round of propagation may cut the keys any finer.
  const LayoutTable layouts(*this);
  const Layout layout = layouts.get(getKeys()).completed();
  auto keys = FenceOp::create(builder, getLoc(), getKeys());
  layouts.set(keys, layout);
  keys->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  const int64_t pieces = numPieces(layout.dims[dim]);

  const Type label = builder.getIntegerType(length < INT32_MAX ? 32 : 64);
  SmallVector<int64_t> shape(shapeOf(*this)), listed = shape;
  shape.insert(shape.begin() + dim, pieces);
  listed[dim] *= pieces;
  Value labels = b.cast(b.apply(Add, b.iota(length, 0), 1), label);
  labels =
      b.reshape(CandidatesOp::create(builder, getLoc(), RankedTensorType::get(shape, label), keys,
                                     labels, Value(), dim, getDescending(), getTotalOrder()),
                listed);

  // Pieces are in the order of their indices, so ties among the candidates are too.
  auto indexOf = [&](Value x) { return b.apply(Sub, b.cast(x, builder.getI64Type()), 1); };
  Value found = getTotalOrder() && isa<FloatType>(elementTypeOf(keys))
                    ? takeExactly(b, keys, dim, indexOf(labels))
                    : b.takeAlong(keys, dim, indexOf(labels));
  Value order = b.argsort(found, dim, listed[dim], getDescending(), getTotalOrder());
  return indexOf(firstLabels(b, b.takeAlong(labels, dim, order), dim, count));
}

bool ArgsortOp::isLegal() { return rankOf(*this) == 2 && getDim() == 1; }

Value ArgsortOp::legalize(TensorBuilder &b) {
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(rankOf(*this)));
  std::rotate(order.begin() + getDim(), order.begin() + getDim() + 1, order.end());
  const SmallVector<int64_t> shape = applyPermutation(shapeOf(*this), order);
  Value rows =
      b.reshape(b.transpose(getKeys(), order),
                {llvm::product_of(ArrayRef(shape).drop_back()), shapeOf(getKeys())[getDim()]});
  Value indices = b.argsort(rows, 1, shape.back(), getDescending(), getTotalOrder());
  return b.transpose(b.reshape(indices, shape), invertPermutationVector(order));
}

void ArgsortOp::emitCall(CallEmitter &call) {
  const rt::Argsort sizes{.dtype = dtypeOf(getKeys()),
                          .rows = shapeOf(*this)[0],
                          .length = shapeOf(getKeys())[1],
                          .count = shapeOf(*this)[1]};
  Value keys = call.readWhole(getKeys());
  Value scratch = call.scratchIfAny(getLoc(), sizes.scratchShape());
  exec::ArgsortOp::create(call.builder, getLoc(), keys, call.writeWhole(*this), scratch,
                          getDescending(), getTotalOrder());
}

/// Integers that ascend in the op's order.
static Value integerKeys(TensorBuilder &b, ArgsortOp op) {
  Value keys = op.getKeys();
  if (elementTypeOf(keys).isInteger(1))
    keys = b.cast(keys, b.builder.getI8Type());
  if (isa<FloatType>(elementTypeOf(keys))) {
    Value x = b.widen(keys);
    const unsigned width = elementTypeOf(x).getIntOrFloatBitWidth();
    Value bits = b.bitcast(x, b.builder.getIntegerType(width));
    Value largest = b.integerSplat(llvm::maxIntN(width), shapeOf(bits), elementTypeOf(bits));
    keys = b.apply(Select, {b.apply(Lt, bits, 0), b.apply(Xor, {bits, largest}), bits});
    if (!op.getTotalOrder()) {
      keys = b.apply(Select, {b.apply(Eq, x, 0), b.splatLike(0, keys), keys});
      keys = b.apply(Select, {b.apply(Ne, {x, x}), largest, keys});
    }
  }
  return op.getDescending() ? b.apply(Not, keys) : keys;
}

/// A bitonic network in which every comparison puts the lesser first, so it needs no padding.
SmallVector<Value> ArgsortOp::exportUpstream(ExportBuilder &b) {
  const int64_t dim = getDim(), length = shapeOf(getKeys())[dim];
  Value keys = integerKeys(b, *this), place = b.iota(shapeOf(keys), dim), order = place;
  auto orderPairs = [&](int64_t mask) {
    Value partner = b.apply(Xor, place, mask);
    Value otherKey = b.takeAlong(keys, dim, partner), other = b.takeAlong(order, dim, partner);
    Value isAhead = b.apply(Select, {b.apply(Eq, {otherKey, keys}), b.apply(Lt, {other, order}),
                                     b.apply(Lt, {otherKey, keys})});
    Value swaps = b.apply(And, {b.apply(Lt, partner, length),
                                b.apply(Xor, {isAhead, b.apply(Lt, {partner, place})})});
    keys = b.apply(Select, {swaps, otherKey, keys});
    order = b.apply(Select, {swaps, other, order});
  };
  for (int64_t half = 1; half < length; half *= 2) {
    orderPairs(2 * half - 1);
    for (int64_t distance = half / 2; distance > 0; distance /= 2)
      orderPairs(distance);
  }
  return {b.slice(order, dim, 0, shapeOf(*this)[dim])};
}

LogicalResult CandidatesOp::verify() {
  SmallVector<int64_t> shape(shapeOf(getKeys()));
  if (failed(verifyDim(*this, getDim(), shape.size())))
    return failure();
  if (rankOf(*this) != std::ssize(shape) + 1 || std::ssize(shape) > mostDims ||
      shapeOf(getLabels())[0] != shape[getDim()] || getPadding() < 0)
    return emitOpError("needs a label for each index of its dimension, and gives two in its place");
  shape[getDim()] = shapeOf(*this)[getDim()];
  if (auto offset = getPiece() ? getPiece().getDefiningOp<dist::OffsetOp>() : nullptr;
      offset && offset.getSize() > shape[getDim()])
    return emitOpError() << "has " << shape[getDim()] << " rows for " << offset.getSize()
                         << " pieces";
  shape.insert(shape.begin() + getDim() + 1, shapeOf(*this)[getDim() + 1]);
  return verifyResult(*this, shape, elementTypeOf(getLabels()));
}

ShardingRule CandidatesOp::getShardingRule() {
  const int64_t dim = getDim();
  ShardingRule rule = ShardingRule::pointwise(shapeOf(getKeys()), 1);
  rule.factors[dim] = {rule.factors[dim].size, FactorKind::Sum, /*atomic=*/true};
  SmallVector<unsigned> result = rule.tensors.pop_back_val();
  result[dim] = rule.addFactor({shapeOf(*this)[dim], FactorKind::Whole, /*atomic=*/true});
  result.insert(result.begin() + dim + 1,
                rule.addFactor({shapeOf(*this)[dim + 1], FactorKind::Whole, /*atomic=*/true}));
  rule.tensors.push_back({unsigned(dim)});
  rule.tensors.resize(rule.numOperands = getNumOperands());
  rule.tensors.push_back(result);
  return rule;
}

void CandidatesOp::localize(OpBuilder &, FactorOffsets offsetOf) {
  Value first = offsetOf(getDim());
  if (!first)
    return;
  // Of as many indices as there are pieces, a rank's first is its piece's number.
  auto offset = first.getDefiningOp<dist::OffsetOp>();
  const int64_t pieces = numPieces(LayoutTable(*this).fromAttr(offset.getAxes()));
  setPadding(pieces * shapeOf(getLabels())[0] - offset.getSize());
  offset.setSize(pieces);
  getPieceMutable().assign(first);
}

Value CandidatesOp::gradient(Backward &, unsigned) { return {}; }

OpKind CandidatesOp::getKind() { return OpKind::Opaque; }

/// No key would sort after every other, so padding is sorted too, and dropped afterwards.
Value CandidatesOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const int64_t dim = getDim(), length = shapeOf(getLabels())[0];
  const ArrayRef<int64_t> shape = shapeOf(*this);
  const int64_t count = std::min(shape[dim + 1], length);
  const int64_t withPadding = count + std::min(getPadding(), length - count);
  Value order = b.argsort(getKeys(), dim, withPadding, getDescending(), getTotalOrder());
  Value own = b.takeAlong(b.broadcast(getLabels(), shapeOf(getKeys()), dim), dim, order);
  if (getPadding() > 0)
    own = firstLabels(b, own, dim, count);
  own = b.unreduce(b.resize(own, dim, shape[dim + 1]), shape, dim);
  Value row = b.iota(shape, dim);
  Value piece = getPiece() ? b.broadcast(getPiece(), shape, {}) : b.splatLike(0, row);
  return b.apply(Select, {b.apply(Eq, {row, piece}), own, b.splatLike(0, own)});
}

} // namespace kerf
