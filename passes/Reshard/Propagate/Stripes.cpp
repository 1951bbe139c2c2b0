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

Value PlacingBuilder::regroup(Value value, int64_t dim, size_t count, ArrayRef<int64_t> sizes) {
  SmallVector<int64_t> shape(shapeOf(value).take_front(dim));
  llvm::append_range(shape, sizes);
  llvm::append_range(shape, shapeOf(value).drop_front(dim + count));
  const Layout old = layouts.get(value);
  Layout layout = Layout::replicated(shape.size());
  std::copy_n(old.dims.begin(), dim + 1, layout.dims.begin());
  llvm::copy(ArrayRef(old.dims).drop_front(dim + count), layout.dims.begin() + dim + sizes.size());
  return place(ReshapeOp::create(builder, location, typeOf(value).clone(shape), value), value,
               layout);
}

Value PlacingBuilder::fit(Value value, int64_t dim, int64_t size) {
  Layout layout = layouts.get(value);
  const int64_t old = shapeOf(value)[dim], ranks = numPieces(layout.dims[dim]);
  const int64_t share = pieceSize(std::min(old, size), layout.dims[dim]);
  if (size == old || ranks == 1 || ranks * share != std::max(old, size))
    return place(resize(value, dim, size), value, layout);
  // The shares are windows that lie end to end, and the last ones run into the padding.
  SmallVector<int64_t> shape(shapeOf(value));
  if (size < old) {
    shape[dim] = size;
    return place(FoldOp::create(builder, location, typeOf(value).clone(shape),
                                regroup(value, dim, 1, {ranks, share}), dim, share, 1, 0),
                 value, layout);
  }
  shape[dim] = ranks;
  shape.insert(shape.begin() + dim + 1, share);
  layout.dims.insert(layout.dims.begin() + dim + 1, Axes());
  Value windows =
      UnfoldOp::create(builder, location, typeOf(value).clone(shape), value, dim, share, 1, 0);
  return regroup(place(windows, value, layout), dim, 2, size);
}

Stripes::Stripes(int64_t length, Axis axis)
    : length(length), axis(axis), share(length / axis.size) {
  // A run as long as a kernel's tile keeps the tiles dense. Many rounds keep the work even, and the
  // padding small.
  constexpr int64_t longestRun = 128, leastRounds = 8;
  run = std::clamp<int64_t>(std::bit_floor(uint64_t(share / (axis.size * leastRounds))), 1,
                            longestRun);
  rounds = llvm::divideCeilSigned(share, axis.size * run);
}

/// Of [holder, round, receiver, position] at `dim`, moves the axis between the first and the third.
static Value swap(PlacingBuilder &b, Value value, int64_t dim) {
  Layout moved = b.layouts.get(value);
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

Value Stripes::deal(PlacingBuilder &b, Value value, int64_t dim) const {
  const int64_t ranks = axis.size;
  value = b.fit(b.regroup(value, dim, 1, {ranks, share}), dim + 1, rounds * ranks * run);
  value = swap(b, b.regroup(value, dim, 2, {ranks, rounds, ranks, run}), dim);
  return b.regroup(transposed(b, value, dim, {2, 0, 1}), dim, 4, paddedLength());
}

Value Stripes::collect(PlacingBuilder &b, Value dealt, int64_t dim) const {
  const int64_t ranks = axis.size;
  Value value =
      transposed(b, b.regroup(dealt, dim, 1, {ranks, ranks, rounds, run}), dim, {1, 2, 0});
  value = b.regroup(swap(b, value, dim), dim, 4, {ranks, rounds * ranks * run});
  return b.regroup(b.fit(value, dim + 1, share), dim, 2, length);
}

} // namespace kerf
