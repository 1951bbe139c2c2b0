// What the ops with sliding windows share.

#ifndef KERF_DIALECTS_KERF_OPS_SLIDING_H
#define KERF_DIALECTS_KERF_OPS_SLIDING_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// One dimension of an image, on which `row = position * stride + tap * dilation - pad`.
struct Sliding {
  int64_t rows, positions, taps;
  int64_t stride, dilation, pad;

  /// `folds` says that the op gives rows and reads positions.
  Reach reach(bool folds) const {
    const int64_t last = (taps - 1) * dilation;
    return {stride, std::min<int64_t>(last, 0) - pad, std::max<int64_t>(last, 0) - pad, folds};
  }
};

LogicalResult verifySliding(Operation *op, const Sliding &sliding);

/// Replaces the rows at `dim` with positions and taps.
Value unfold(TensorBuilder &b, Value image, int64_t dim, const Sliding &sliding);
/// Replaces the positions and taps at `dim` with rows.
Value fold(TensorBuilder &b, Value windows, int64_t dim, const Sliding &sliding);

} // namespace kerf

#endif // KERF_DIALECTS_KERF_OPS_SLIDING_H
