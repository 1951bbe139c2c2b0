// Sorting. Every sort is stable: elements that tie keep their order, in either direction.

#ifndef KERF_IMPORT_ORDERING_H
#define KERF_IMPORT_ORDERING_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

struct SortKey {
  Tensor values;
  bool descending = false;
  /// Floats have IEEE 754's total order, in which -NaN < -inf and -0 < +0. Otherwise they have
  /// PyTorch's: the two zeros tie, and all NaNs tie above infinity.
  bool totalOrder = false;
};

/// The i64 indices along `dim` that sort the keys, or the first `count` of them. The keys have one
/// shape, and each decides only where all earlier ones tie.
Tensor argsort(ArrayRef<SortKey> keys, int64_t dim, std::optional<int64_t> count = std::nullopt);

/// The payloads, which have the keys' shape, in the order that sorts the keys.
SmallVector<Tensor> sortBy(ArrayRef<SortKey> keys, ArrayRef<Tensor> payloads, int64_t dim);

} // namespace kerf::nn

#endif // KERF_IMPORT_ORDERING_H
