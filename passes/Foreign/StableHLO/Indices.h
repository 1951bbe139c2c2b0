// What gathers and scatters share.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_INDICES_H
#define KERF_PASSES_FOREIGN_STABLEHLO_INDICES_H

#include "Bits.h"
#include "Node.h"

namespace kerf::hlo {

/// StableHLO moves a slice that would overhang back inside. `last` is its last possible start.
Tensor clampStart(const Tensor &start, int64_t last);

/// One tensor for each coordinate of the index vectors, which lie along `vectorDim`.
Tensors componentsOf(const Tensor &indices, int64_t vectorDim);

/// How one dimension of a table is read.
struct WindowRead {
  /// The result's dimension that runs along it. Without one, a single index is read.
  std::optional<int64_t> resultDim;
  /// The first index, along some of the result's other dimensions. Without one, it is 0.
  std::optional<Core> start;
};

/// A start that is not known may lie outside the table, which reads as zero there.
Tensor readWindows(const Tensor &table, ArrayRef<WindowRead> reads, ArrayRef<int64_t> shape);

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_INDICES_H
