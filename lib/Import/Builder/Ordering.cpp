// Top-k, sorting and arg-max, from maxima and comparisons.

#include "kerf/Import/Ordering.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::nn {

/// 16-bit floats may be carried in f32 by one kernel and rounded by another, so values that are
/// compared with their own maximum are first given a type in which that cannot happen.
static Tensor comparable(const Tensor &x) { return x.isFloat() ? widen(x) : x; }

/// The first index along `axis` at which `candidates` holds.
static Tensor firstIndex(const Tensor &candidates, int64_t axis) {
  if (!candidates)
    return {};
  Tensor place = candidates.builder().iota(candidates.shape(), axis);
  return amin(where(candidates, place, candidates.size(axis)), axis, /*keep=*/true);
}

static Tensor isPeak(const Tensor &x, const Tensor &peak) {
  return x.isFloat() ? equal(x, peak) | notEqual(x, x) : equal(x, peak);
}

Selection extremum(const Tensor &x, int64_t dim, bool largest) {
  if (x && x.rank() == 0)
    return {x, x.builder().full({}, 0, x.builder().i64())};
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis)
    return {};
  Tensor keys = comparable(largest ? x : reverseOrder(x));
  Tensor peak = amax(keys, *axis, /*keep=*/true);
  Tensor index = firstIndex(isPeak(keys, peak), *axis);
  if (!x.isFloat())
    return {convert(largest ? peak : reverseOrder(peak), x.element()), index};
  // Read at the index, so that of tied elements only that one gets a gradient.
  Tensor isChosen = equal(x.builder().iota(x.shape(), *axis), index);
  return {amax(where(isChosen, x, -HUGE_VAL), *axis, /*keep=*/true), index};
}

/// Takes the best remaining element `count` times.
static Tensor orderByRepeatedMax(const Tensor &x, int64_t axis, int64_t count, bool largest) {
  ModelBuilder &model = x.builder();
  Tensor keys = largest ? x : reverseOrder(x);
  Tensor place = model.iota(x.shape(), axis);
  Tensor remaining = model.full(x.shape(), true, model.boolean());
  SmallVector<Tensor> indices;
  for (int64_t round = 0; round < count; ++round) {
    Tensor eligible = remaining;
    if (!largest && x.isFloat()) {
      Tensor numbers = remaining & equal(x, x);
      eligible = where(amax(numbers, axis, /*keep=*/true), numbers, remaining);
    }
    Tensor peak = amax(where(eligible, keys, lowest(x.element())), axis, /*keep=*/true);
    indices.push_back(firstIndex(eligible & isPeak(keys, peak), axis));
    remaining = remaining & notEqual(place, indices.back());
  }
  return concat(indices, axis);
}

/// An element's rank is the number of elements that come before it. The work is quadratic, but the
/// number of ops is constant.
static Tensor orderByCounting(const Tensor &x, int64_t axis, int64_t count, bool largest) {
  ModelBuilder &model = x.builder();
  Tensor self = unsqueeze(x, axis + 1), other = unsqueeze(x, axis);
  auto exceeds = [](const Tensor &a, const Tensor &b) {
    return a.isFloat() ? (a > b) | (notEqual(a, a) & equal(b, b)) : a > b;
  };
  Tensor ahead = largest ? exceeds(other, self) : exceeds(self, other);
  Tensor behind = largest ? exceeds(self, other) : exceeds(other, self);
  Tensor earlier = model.iota(ahead.shape(), axis + 1) < model.iota(ahead.shape(), axis);
  Tensor rank = sum(ahead | (earlier & ~behind), axis + 1);

  Shape shape = x.shape();
  shape[axis] = count;
  return scatter(model.full(shape, 0, model.i64()), axis, rank, model.iota(x.shape(), axis),
                 Write::Add);
}

Selection topK(const Tensor &x, int64_t dim, int64_t count, bool largest) {
  constexpr int64_t mostRounds = 64;
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis)
    return {};
  if (count < 0 || count > x.size(dim))
    return {x.fail("dimension " + Twine(dim) + " of " + x.str() + " does not have " + Twine(count) +
                   " elements")};
  Tensor keys = comparable(x);
  if (!keys)
    return {};
  bool isFew = count > 0 && count <= mostRounds && count < x.size(dim);
  Tensor indices = isFew ? orderByRepeatedMax(keys, *axis, count, largest)
                         : orderByCounting(keys, *axis, count, largest);
  return {takeAlong(x, *axis, indices), indices};
}

Tensor argsort(ArrayRef<SortKey> keys, int64_t dim, std::optional<int64_t> count) {
  std::optional<Tensor> order;
  for (const SortKey &key : llvm::reverse(keys)) {
    Tensor values = order ? takeAlong(key.values, dim, *order) : key.values;
    int64_t kept = &key == keys.begin() && count ? *count : values.size(dim);
    Tensor step = topK(values, dim, kept, key.descending).indices;
    order = order ? takeAlong(*order, dim, step) : step;
  }
  return order.value_or(Tensor());
}

SmallVector<Tensor> sortBy(ArrayRef<SortKey> keys, ArrayRef<Tensor> payloads, int64_t dim) {
  Tensor order = argsort(keys, dim);
  return llvm::map_to_vector(payloads, [&](const Tensor &x) { return takeAlong(x, dim, order); });
}

} // namespace kerf::nn
