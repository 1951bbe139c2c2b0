// Scaled dot-product attention as one kerf.attention.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::nn {

/// Letters for `count` batch dimensions, of which the last is the head. None is reserved.
static std::string batchLetters(size_t count) {
  constexpr StringLiteral spare = "bcfgijklmnopqruvwxyz";
  static_assert(std::ssize(spare) >= limits::rank);
  return count < 2 ? spare.take_front(count).str() : spare.take_front(count - 1).str() + "h";
}

/// Drops the dimensions of size 1, apart from those that have size 1 in `full` too, and returns the
/// letters of the others. `letters` and `full` align with `x` at the end.
static std::string dropUnitDims(Tensor &x, StringRef letters, ArrayRef<int64_t> full = {}) {
  std::string kept;
  Shape shape;
  for (int64_t dim = -x.rank(); dim < 0; ++dim) {
    if (x.size(dim) == 1 && (full.empty() || full.end()[dim] != 1))
      continue;
    kept += letters.end()[dim];
    shape.push_back(x.size(dim));
  }
  x = reshape(x, shape);
  return kept;
}

static Tensor repeatHeads(const Tensor &x, int64_t heads) {
  if (x.size(-3) == 0 || heads % x.size(-3) != 0)
    return x.fail("the heads of " + x.str() + " do not divide the query's " + Twine(heads));
  return repeatEach(x, -3, heads / x.size(-3));
}

Tensor attention(const Tensor &query, const Tensor &key, const Tensor &value,
                 const AttentionOptions &options) {
  Tensor k = options.groupedHeads ? repeatHeads(key, query.size(-3)) : key;
  Tensor v = options.groupedHeads ? repeatHeads(value, query.size(-3)) : value;
  if (!query || !k || !v)
    return {};
  std::optional<Shape> batch = Shape();
  for (const Tensor &x : {query, k, v}) {
    if (x.rank() < 2 || !x.isFloat() || x.element() != query.element())
      batch.reset();
    if (batch)
      batch = broadcastShapes(*batch, ArrayRef(x.shape()).drop_back(2));
  }
  int64_t queries = query.size(-2), keys = k.size(-2), size = query.size(-1);
  if (!batch || size != k.size(-1) || size == 0 || keys != v.size(-2))
    return query.fail("query " + query.str() + ", key " + key.str() + " and value " + value.str() +
                      " do not fit together");
  auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = *batch;
    shape.append({rows, columns});
    return shape;
  };

  ModelBuilder &model = query.builder();
  Shape shape = batched(queries, v.size(-1));
  if (keys == 0)
    return model.full(shape, 0, query.element());
  std::string letters = batchLetters(batch->size());
  Tensor q = broadcastTo(query, batched(queries, size));
  std::string spec = letters + "sd," + dropUnitDims(k, letters + "td", batched(keys, size));
  spec += "," + dropUnitDims(v, letters + "te", batched(keys, v.size(-1)));

  Tensor mask;
  if (options.mask) {
    mask = *options.mask;
    Shape scores = batched(queries, keys);
    if (broadcastShapes(mask.shape(), scores) != scores || !(mask.isBool() || mask.isFloat()))
      return query.fail("mask " + mask.str() + " does not fit query " + query.str() + " and key " +
                        key.str());
    if (mask.isFloat())
      mask = convert(mask, query.element());
    spec += "," + dropUnitDims(mask, letters + "st");
  }
  Tensor sinks = options.sinks ? convert(*options.sinks, query.element()) : Tensor();
  if (options.sinks) {
    if (batch->empty() || sinks.shape() != Shape{batch->back()})
      return query.fail("sinks " + sinks.str() + " do not fit the heads of query " + query.str());
    spec += std::string(",") + letters.back();
  }
  if (!(options.softCap >= 0) || std::isinf(options.softCap))
    return query.fail("a soft cap is a positive number");
  spec += "->" + letters + "se";

  double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(size)));
  return model.emit(shape, query.element(), [&](TensorBuilder &ops) -> Value {
    auto op = AttentionOp::create(ops.builder, ops.location,
                                  RankedTensorType::get(shape, query.element()), spec, q.value(),
                                  k.value(), v.value(), mask.value(), /*first_position=*/Value(),
                                  APFloat(scale), options.causal);
    if (sinks)
      op.getPerQueryMutable().assign(sinks.value());
    op.setSoftCap(options.softCap);
    return op;
  });
}

} // namespace kerf::nn
