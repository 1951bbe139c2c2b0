// Sorting and top-k, which are kerf.argsort and lookups, and arg-max, which fuses as two maxima.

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

/// The first `count` indices by one key.
static Tensor orderBy(const SortKey &key, const Tensor &values, int64_t axis, int64_t count) {
  if (!values)
    return {};
  Shape shape = values.shape();
  shape[axis] = count;
  return values.builder().emit(shape, values.builder().i64(), [&](TensorBuilder &ops) {
    return ops.argsort(values.value(), axis, count, key.descending,
                       key.totalOrder && values.isFloat());
  });
}

Tensor argsort(ArrayRef<SortKey> keys, int64_t dim, std::optional<int64_t> count) {
  const Tensor first = keys.empty() ? Tensor() : keys.front().values;
  std::optional<int64_t> axis = first.axis(dim);
  if (!axis)
    return {};
  const int64_t length = first.size(dim);
  if (count && (*count < 0 || *count > length))
    return first.fail("dimension " + Twine(dim) + " of " + first.str() + " does not have " +
                      Twine(*count) + " elements");
  // Each sort is stable, so the keys are taken from the last to the first.
  std::optional<Tensor> order;
  for (const SortKey &key : llvm::reverse(keys)) {
    if (key.values.shape() != first.shape())
      return first.fail("the keys " + first.str() + " and " + key.values.str() +
                        " differ in shape");
    Tensor step = orderBy(key, order ? takeAlong(key.values, dim, *order) : key.values, *axis,
                          &key == keys.begin() ? count.value_or(length) : length);
    order = order ? takeAlong(*order, dim, step) : step;
  }
  return *order;
}

SmallVector<Tensor> sortBy(ArrayRef<SortKey> keys, ArrayRef<Tensor> payloads, int64_t dim) {
  const Tensor order = argsort(keys, dim);
  return llvm::map_to_vector(payloads, [&](const Tensor &payload) {
    if (payload.shape() != order.shape())
      return payload.fail("the payload " + payload.str() + " does not have the shape of the keys");
    return takeAlong(payload, dim, order);
  });
}

Selection topK(const Tensor &x, int64_t dim, int64_t count, bool largest) {
  if (x && x.rank() == 0 && (count == 0 || count == 1) && x.axes(dim))
    return extremum(x, dim);
  Tensor indices = argsort(SortKey{x, largest}, dim, count);
  return {takeAlong(x, dim, indices), indices};
}

} // namespace kerf::nn
