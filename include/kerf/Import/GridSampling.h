// Reading images at coordinates that a tensor gives.

#ifndef KERF_IMPORT_GRIDSAMPLING_H
#define KERF_IMPORT_GRIDSAMPLING_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// The enumerators have PyTorch's numbers.
struct GridOptions {
  enum Mode { Linear, Nearest, Cubic } mode = Linear;
  enum Padding { Zeros, Border, Reflection } padding = Zeros;
  /// Whether -1 and 1 are the centres of the outer pixels. Otherwise they are their outer edges.
  bool alignCorners = false;
};

/// PyTorch's `grid_sample` of [batch, channel, space...] at [batch, space..., coordinate]. The
/// first coordinate is along the last dimension.
Tensor sampleGrid(const Tensor &x, const Tensor &grid, const GridOptions &options);
/// PyTorch's `affine_grid` for an image of these spatial sizes.
Tensor affineGrid(const Tensor &theta, ArrayRef<int64_t> sizes, bool alignCorners);

} // namespace kerf::nn

#endif // KERF_IMPORT_GRIDSAMPLING_H
