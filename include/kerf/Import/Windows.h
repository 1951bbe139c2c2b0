// Convolution, pooling and resampling of [batch, channel, space...] tensors. Resampling needs a
// whole image. The others work on one that is split, and every one on a split batch or channels.

#ifndef KERF_IMPORT_WINDOWS_H
#define KERF_IMPORT_WINDOWS_H

#include "kerf/Import/Convolution.h"
#include "kerf/Import/Reductions.h"

namespace kerf::nn {

/// How a window slides along one dimension.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;
  /// Keeps a last window that overhangs the padding, if it starts before the trailing padding.
  bool ceilMode = false;
};

/// Replaces `dim` with two: the window, and the place within it. Padding reads as zero.
Tensor slidingWindows(const Tensor &x, int64_t dim, const Window &window);

/// `weight` is [out, in / groups, window...], and gives the windows their sizes.
Tensor convolution(const Tensor &x, const Tensor &weight, ArrayRef<Window> windows, int64_t groups);
/// `weight` is [in, out / groups, window...]. Padding is cut from the result, or added if negative.
Tensor transposedConvolution(const Tensor &x, const Tensor &weight, ArrayRef<Window> windows,
                             int64_t groups);

/// Pools the last dimensions. The indices count through all of those, in row-major order.
Selection maxPool(const Tensor &x, ArrayRef<Window> windows);
Tensor sumPool(const Tensor &x, ArrayRef<Window> windows);
Tensor averagePool(const Tensor &x, ArrayRef<Window> windows, bool countPadding);
Tensor adaptiveAveragePool(const Tensor &x, int64_t dim, int64_t size);

/// An antialiased filter widens by the factor that the image shrinks by.
enum class Interpolation { Linear, Cubic, AntialiasedLinear, AntialiasedCubic };

/// PyTorch's `interpolate` along one dimension. `scale` replaces the ratio of the sizes.
Tensor resample(const Tensor &x, int64_t dim, int64_t size, Interpolation mode, bool alignCorners,
                std::optional<double> scale = {});
/// The same for integers from 0 to 255, in the fixed-point arithmetic that PyTorch has for uint8.
Tensor resampleBytes(const Tensor &x, int64_t dim, int64_t size, Interpolation mode,
                     bool alignCorners, std::optional<double> scale = {});

struct NearestOptions {
  bool exact = false; ///< The mode "nearest-exact".
  /// PyTorch has a kernel for small or channels-last images, and a general one. They round
  /// coordinates differently, and so may choose different neighbours.
  bool channelsLastKernel = false;
  std::optional<double> scale;
};

Tensor resampleNearest(const Tensor &x, int64_t dim, int64_t size, const NearestOptions &options);

} // namespace kerf::nn

#endif // KERF_IMPORT_WINDOWS_H
