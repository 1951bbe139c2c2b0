// Scans with any associative function. A running sum has an op of its own: see `cumsum`.

#ifndef KERF_IMPORT_SCAN_H
#define KERF_IMPORT_SCAN_H

#include "kerf/Import/Shaping.h"

namespace kerf::nn {

/// Combines each element along `dim` with all before it. `combine` must be commutative too.
inline Tensor scan(const Tensor &x, int64_t dim, Number identity,
                   function_ref<Tensor(const Tensor &, const Tensor &)> combine) {
  // Each round doubles the number of elements that one holds.
  Tensor result = x.axes(dim) ? x : Tensor();
  for (int64_t shift = 1; shift < x.size(dim); shift *= 2)
    result = combine(result, pad(result, dim, shift, -shift, identity));
  return result;
}

} // namespace kerf::nn

#endif // KERF_IMPORT_SCAN_H
