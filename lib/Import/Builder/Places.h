// What lookups and scatters share.

#ifndef KERF_LIB_IMPORT_BUILDER_PLACES_H
#define KERF_LIB_IMPORT_BUILDER_PLACES_H

#include "kerf/Import/Indexing.h"

namespace kerf::nn {

/// `index` as i64. It must hold integers.
Tensor asIndex(const Tensor &index);

/// Checks the arguments of `lookUp` and `putAt`, and returns the shape of the indices.
std::optional<Shape> indexShape(const Tensor &table, ArrayRef<int64_t> dims,
                                ArrayRef<Tensor> indices, int64_t position);

/// Where each update goes in one dimension of the base.
struct Place {
  /// To its own index along this dimension of the updates, which has the same size.
  std::optional<int64_t> along;
  /// Otherwise to what this i64 tensor says. It has the updates' rank, and broadcasts to them.
  Tensor index;
};

/// Takes a place for each dimension of `base`, of which at least one has an index. Updates of one
/// element take effect in row-major order.
Tensor writeAt(const Tensor &base, ArrayRef<Place> places, const Tensor &updates, Write write);

} // namespace kerf::nn

#endif // KERF_LIB_IMPORT_BUILDER_PLACES_H
