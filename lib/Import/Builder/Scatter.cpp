// Every framework's scatter, as one: each dimension of the base is either looked up by an index, or
// runs along a dimension of the updates.

#include "Places.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

/// Fills in the places of a window that starts at 0. `along` is a dimension of `updates`.
static Place fromStart(const Tensor &base, int64_t dim, const Tensor &updates, int64_t along) {
  if (updates.size(along) == base.size(dim))
    return {.along = along};
  Shape line(updates.rank(), 1);
  line[along] = updates.size(along);
  return {.index = base.builder().iota(line, along)};
}

Tensor scatter(const Tensor &base, int64_t dim, const Tensor &index, const Tensor &source,
               Write write) {
  std::optional<int64_t> axis = base.axis(dim);
  if (!axis || !index || !source)
    return {};
  auto fits = [&](int64_t other) {
    return other == *axis || source.size(other) <= base.size(other);
  };
  if (source.rank() != base.rank() || index.rank() != base.rank() ||
      !llvm::all_of(base.allDims(), fits) || index.size(dim) != source.size(dim) ||
      broadcastShapes(index.shape(), source.shape()) != source.shape())
    return base.fail(
        formatv("source {0} and index {1} do not fit {2}", source.str(), index.str(), base.str()));
  SmallVector<Place> places;
  for (int64_t other : base.allDims())
    places.push_back(other == *axis ? Place{.index = asIndex(index)}
                                    : fromStart(base, other, source, other));
  return writeAt(base, places, source, write);
}

Tensor putAt(const Tensor &base, ArrayRef<int64_t> dims, ArrayRef<Tensor> indices, int64_t position,
             const Tensor &source, Write write) {
  std::optional<Shape> joint = indexShape(base, dims, indices, position);
  if (!joint)
    return {};
  Shape shape;
  for (int64_t dim : base.allDims())
    if (!llvm::is_contained(dims, dim))
      shape.push_back(base.size(dim));
  shape.insert(shape.begin() + position, joint->begin(), joint->end());

  SmallVector<Place> places;
  int64_t kept = 0;
  for (int64_t dim : base.allDims()) {
    if (!llvm::is_contained(dims, dim)) {
      places.push_back({.along = kept < position ? kept : kept + std::ssize(*joint)});
      ++kept;
      continue;
    }
    const Tensor &index = indices[dim - kept];
    Shape aligned(shape.size(), 1);
    llvm::copy(index.shape(), aligned.begin() + position + std::ssize(*joint) - index.rank());
    places.push_back({.index = reshape(asIndex(index), aligned)});
  }
  return writeAt(base, places, broadcastTo(source, shape), write);
}

/// Whether the lists together name no dimension twice, and none outside [0, rank).
static bool areDistinctDims(ArrayRef<int64_t> first, ArrayRef<int64_t> second, int64_t rank) {
  SmallVector<bool> isNamed(rank);
  return llvm::all_of(llvm::concat<const int64_t>(first, second), [&](int64_t dim) {
    return dim >= 0 && dim < rank && !std::exchange(isNamed[dim], true);
  });
}

static Shape otherDims(int64_t rank, ArrayRef<int64_t> first, ArrayRef<int64_t> second = {}) {
  Shape dims = dimRange(0, rank);
  llvm::erase_if(dims, [&](int64_t dim) {
    return llvm::is_contained(first, dim) || llvm::is_contained(second, dim);
  });
  return dims;
}

/// What is wrong with the arguments, or null. `starts` has the index vector as its last dimension.
static const char *faultOf(const Tensor &base, const Tensor &starts, const Tensor &updates,
                           const ScatterDims &dims) {
  if (!areDistinctDims(dims.updateWindowDims, {}, updates.rank()) ||
      !areDistinctDims(dims.insertedWindowDims, dims.inputBatchingDims, base.rank()) ||
      !areDistinctDims(dims.scatterDimsToOperandDims, dims.inputBatchingDims, base.rank()) ||
      !areDistinctDims(dims.indicesBatchingDims, dims.indexVectorDim, starts.rank()))
    return "a dimension is named twice, or does not exist";
  const Shape spanned = otherDims(base.rank(), dims.insertedWindowDims, dims.inputBatchingDims);
  if (spanned.size() != dims.updateWindowDims.size())
    return "the window, inserted and batching dimensions are not those of the input";
  for (auto [dim, along] : llvm::zip_equal(spanned, dims.updateWindowDims))
    if (updates.size(along) > base.size(dim))
      return "a window is larger than the input";
  if (starts.size(-1) != std::ssize(dims.scatterDimsToOperandDims))
    return "an index vector does not have one element for each indexed dimension";
  auto sizeOf = [&](int64_t dim) { return updates.size(dim); };
  if (!llvm::equal(llvm::map_range(otherDims(updates.rank(), dims.updateWindowDims), sizeOf),
                   ArrayRef(starts.shape()).drop_back()))
    return "there is not one window for each index vector";
  if (dims.inputBatchingDims.size() != dims.indicesBatchingDims.size())
    return "the input and the indices have different numbers of batching dimensions";
  for (auto [dim, own] : llvm::zip_equal(dims.inputBatchingDims, dims.indicesBatchingDims))
    if (base.size(dim) != starts.size(own - (own > dims.indexVectorDim)))
      return "the input and the indices have different batches";
  return nullptr;
}

Tensor scatterWindows(const Tensor &base, const Tensor &indices, const Tensor &updates,
                      const ScatterDims &dims, Write write) {
  if (!base || !indices || !updates)
    return {};
  if (dims.indexVectorDim < 0 || dims.indexVectorDim > indices.rank())
    return base.fail(
        formatv("indices {0} have no dimension {1}", indices.str(), dims.indexVectorDim));
  const Tensor starts = dims.indexVectorDim == indices.rank()
                            ? unsqueeze(indices, -1)
                            : moveDim(indices, dims.indexVectorDim, -1);
  if (!starts)
    return {};
  if (const char *fault = faultOf(base, starts, updates, dims))
    return base.fail(formatv("updates {0} and indices {1} do not fit {2}: {3}", updates.str(),
                             indices.str(), base.str(), fault));

  // The windows' dimensions go last, so that of two windows that overlap, the later wins.
  Shape order = otherDims(updates.rank(), dims.updateWindowDims);
  int64_t nextAlong = order.size();
  llvm::append_range(order, dims.updateWindowDims);
  const Tensor windows = permute(updates, order);
  Shape aligned(ArrayRef(starts.shape()).drop_back());
  aligned.resize(updates.rank(), 1);

  ModelBuilder &model = base.builder();
  SmallVector<Place> places;
  std::optional<Tensor> isInside;
  for (int64_t dim : base.allDims()) {
    if (const auto *batch = llvm::find(dims.inputBatchingDims, dim);
        batch != dims.inputBatchingDims.end()) {
      const int64_t own = dims.indicesBatchingDims[batch - dims.inputBatchingDims.begin()];
      places.push_back({.along = own - (own > dims.indexVectorDim)});
      continue;
    }
    const bool isInserted = llvm::is_contained(dims.insertedWindowDims, dim);
    const int64_t along = isInserted ? -1 : nextAlong++;
    Place &place = places.emplace_back(isInserted ? Place{} : fromStart(base, dim, windows, along));
    const auto *part = llvm::find(dims.scatterDimsToOperandDims, dim);
    if (part == dims.scatterDimsToOperandDims.end()) {
      if (isInserted)
        place.index = model.full(Shape(updates.rank(), 1), 0, model.i64());
      continue;
    }
    const Tensor start = asIndex(
        reshape(slice(starts, -1, part - dims.scatterDimsToOperandDims.begin(), 1), aligned));
    if (isInserted) {
      place.index = start;
      continue;
    }
    const Tensor fits = (start >= 0) & (start <= base.size(dim) - windows.size(along));
    isInside = isInside ? *isInside & fits : fits;
    if (!place.along)
      place.index = start + place.index;
  }

  // An index of -1 drops a window, so there must be an index.
  const bool addsDim = llvm::all_of(places, [](const Place &place) { return bool(place.along); });
  if (addsDim)
    places.push_back({.index = model.full(aligned, 0, model.i64())});
  Place &first = *llvm::find_if(places, [](const Place &place) { return !place.along; });
  if (isInside)
    first.index = where(*isInside, first.index, -1);
  return reshape(writeAt(addsDim ? unsqueeze(base, -1) : base, places, windows, write),
                 base.shape());
}

} // namespace kerf::nn
