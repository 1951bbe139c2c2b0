#include "Stripes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <bit>

namespace kerf {

Value PlacingBuilder::place(Value made, Value source, const Layout &layout) const {
  if (made != source)
    layouts.set(made, layout);
  return made;
}

Value PlacingBuilder::move(Value value, const Layout &layout, SeedKind why) {
  if (layouts.get(value) == layout)
    return value;
  // Any rank computes what it needs of a constant, and integers have no gradient.
  if (constants.contains(value) || !isa<FloatType>(elementTypeOf(value)))
    return place(FenceOp::create(builder, location, value), value, layout);
  auto constrain = [&](const Layout &wanted) {
    auto op = dist::ConstraintOp::create(builder, location, value, layouts.toAttr(wanted),
                                         /*implicit=*/true);
    op.setSeedAttr(builder.getAttr<dist::SeedAttr>(why, ""));
    value = op;
  };
  constrain(layouts.get(value));
  constrain(layout);
  return value;
}

Stripes::Stripes(int64_t length, Axis axis)
    : length(length), axis(axis), share(pieceSize(length, axis)) {
  // A run as long as a kernel's tile keeps the tiles dense. Many rounds keep the work even, and the
  // padding small.
  constexpr int64_t longestRun = 128, leastRounds = 8;
  run = std::clamp<int64_t>(std::bit_floor(uint64_t(share / (axis.size * leastRounds))), 1,
                            longestRun);
  rounds = llvm::divideCeilSigned(share, axis.size * run);
}

/// Replaces `count` dimensions from `dim` on, of which only the first is split, with others.
Value Stripes::regroup(PlacingBuilder &b, Value value, int64_t dim, size_t count,
                       ArrayRef<int64_t> sizes) const {
  SmallVector<int64_t> shape(shapeOf(value));
  Layout layout = b.layouts.get(value);
  shape.insert(shape.erase(&shape[dim], &shape[dim] + count), sizes.begin(), sizes.end());
  layout.dims.insert(layout.dims.erase(&layout.dims[dim] + 1, &layout.dims[dim] + count),
                     sizes.size() - 1, Axes());
  const RankedTensorType type = typeOf(value).clone(shape);
  // Shares of unequal lengths are windows that lie end to end, and the last runs into padding.
  const int64_t before = typeOf(value).getNumElements(), after = type.getNumElements();
  Value made = before < after   ? UnfoldOp::create(b.builder, b.location, type, value, dim, share, 1, 0)
               : before > after ? FoldOp::create(b.builder, b.location, type, value, dim, share, 1, 0)
                                : Value(ReshapeOp::create(b.builder, b.location, type, value));
  return b.place(made, value, layout);
}

/// Of [holder, round, receiver, position] at `dim`, moves the axis between the first and the third.
Value Stripes::swap(PlacingBuilder &b, Value value, int64_t dim) const {
  Layout layout = b.layouts.get(value), moved = layout;
  std::swap(moved.dims[dim], moved.dims[dim + 2]);
  return b.move(value, moved, SeedKind::Stripes);
}

static Value transposed(PlacingBuilder &b, Value value, int64_t dim, ArrayRef<int64_t> three) {
  auto order = llvm::to_vector(llvm::seq(rankOf(value)));
  for (auto [index, from] : llvm::enumerate(three))
    order[dim + index] = dim + from;
  Layout layout = b.layouts.get(value);
  applyPermutationToVector(layout.dims, order);
  return b.place(b.transpose(value, order), value, layout);
}

static Value resized(PlacingBuilder &b, Value value, int64_t dim, int64_t size) {
  return b.place(b.resize(value, dim, size), value, b.layouts.get(value));
}

Value Stripes::deal(PlacingBuilder &b, Value value, int64_t dim) const {
  const int64_t ranks = axis.size;
  value = resized(b, regroup(b, value, dim, 1, {ranks, share}), dim + 1, rounds * ranks * run);
  value = swap(b, regroup(b, value, dim, 2, {ranks, rounds, ranks, run}), dim);
  return regroup(b, transposed(b, value, dim, {2, 0, 1}), dim, 4, paddedLength());
}

Value Stripes::collect(PlacingBuilder &b, Value dealt, int64_t dim) const {
  const int64_t ranks = axis.size;
  Value value = transposed(b, regroup(b, dealt, dim, 1, {ranks, ranks, rounds, run}), dim, {1, 2, 0});
  value = regroup(b, swap(b, value, dim), dim, 4, {ranks, rounds * ranks * run});
  return regroup(b, resized(b, value, dim + 1, share), dim, 2, length);
}

} // namespace kerf
