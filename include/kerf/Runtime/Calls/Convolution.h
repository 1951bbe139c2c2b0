// A convolution, or one of its two gradients. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_CONVOLUTION_H
#define KERF_RUNTIME_CALLS_CONVOLUTION_H

#include "kerf/Runtime/Calls/Call.h"

#include <algorithm>

namespace kerf::rt {

enum class ConvolutionResult { Forward, ImageGrad, KernelGrad };

/// The word in the program's JSON. It is empty for a number past the last case.
constexpr std::string_view keywordOf(ConvolutionResult result) {
  switch (result) {
  case ConvolutionResult::Forward:
    return "forward";
  case ConvolutionResult::ImageGrad:
    return "image_grad";
  case ConvolutionResult::KernelGrad:
    return "kernel_grad";
  }
  return {};
}

/// Whether the strides are those of a row-major array with its dimensions in some order.
inline bool isPermutedArray(const Sizes &shape, const Sizes &strides) {
  std::vector<std::pair<int64_t, int64_t>> dims;
  for (size_t dim = 0; dim < shape.size(); ++dim)
    if (shape[dim] > 1)
      dims.emplace_back(strides[dim], shape[dim]);
  std::sort(dims.begin(), dims.end());
  int64_t expected = 1;
  for (const auto &[stride, size] : dims) {
    if (stride != expected)
      return false;
    expected *= size;
  }
  return true;
}

/// One dimension of an image, on which `row = position * stride + tap * dilation - pad`.
struct ConvolutionDim {
  /// The libraries count rows in 32 bits.
  static constexpr int64_t mostRows = int64_t{1} << 30;

  int64_t rows = 1, positions = 1, taps = 1;
  int64_t stride = 1, dilation = 1, pad = 0;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("rows", x.rows)("positions", x.positions)("taps", x.taps)("stride", x.stride)
     ("dilation", x.dilation)("pad", x.pad);
    // clang-format on
  }

  /// How far the last window reaches past the image. It is negative if it ends before.
  int64_t padAfter() const {
    return (positions - 1) * stride + (taps - 1) * dilation + 1 - pad - rows;
  }

  /// No further window would fit the image.
  bool isValid() const {
    for (int64_t number : {rows, positions, taps, stride, dilation})
      if (number < 1 || number > mostRows)
        return false;
    return pad >= 0 && pad <= mostRows && padAfter() > -stride && padAfter() <= mostRows;
  }
};

/// output[n,position,g,f] = the sum over c and the taps of image[n,row,g,c] * kernel[g,f,c,tap], in
/// a float type, accumulated in F32 or wider. For a gradient, the call writes that tensor instead
/// of `output`, and sums the same terms. `image` and `output` are row-major. So is a kernel that is
/// written, and one that is read may have its dimensions in any order.
struct Convolution {
  static constexpr const char *name = "convolution";
  static constexpr size_t mostDims = 3;
  /// The most that a GPU's convolutions need beside the arena.
  static constexpr int64_t maxWorkspaceBytes = 128 << 20;

  ConvolutionResult result;
  DType dtype;
  int64_t batch, groups, channels, features; ///< The last two are those of one group.
  std::vector<ConvolutionDim> dims;
  int64_t image, output;
  Strided kernel;

  int64_t productOf(int64_t ConvolutionDim::*size) const {
    int64_t product = 1;
    for (const ConvolutionDim &dim : dims)
      product *= dim.*size;
    return product;
  }
  /// `first`, and then that size of each dimension.
  Sizes shapeOf(Sizes first, int64_t ConvolutionDim::*size) const {
    for (const ConvolutionDim &dim : dims)
      first.push_back(dim.*size);
    return first;
  }
  Sizes kernelShape() const { return shapeOf({groups, features, channels}, &ConvolutionDim::taps); }
  int64_t pixels() const { return productOf(&ConvolutionDim::rows); }
  int64_t positions() const { return productOf(&ConvolutionDim::positions); }
  int64_t taps() const { return productOf(&ConvolutionDim::taps); }
  int64_t imageElements() const { return batch * pixels() * groups * channels; }
  int64_t outputElements() const { return batch * positions() * groups * features; }
  int64_t kernelElements() const { return groups * features * channels * taps(); }
  double flops() const { return 2.0 * outputElements() * channels * taps(); }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("result", x.result)("dtype", x.dtype)("batch", x.batch)("groups", x.groups)
     ("channels", x.channels)("features", x.features)("dims", x.dims)("image", x.image)
     ("output", x.output)("kernel", x.kernel);
    // clang-format on
  }

  /// Only the number of elements matters for the two that are row-major.
  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.image, x.dtype, x.shapeOf({x.batch, x.groups, x.channels}, &ConvolutionDim::rows));
    visit(x.output, x.dtype,
          x.shapeOf({x.batch, x.groups, x.features}, &ConvolutionDim::positions));
    visit(x.kernel, x.dtype, x.kernelShape());
  }

  bool isValid() const {
    auto isValidDim = [](const ConvolutionDim &dim) { return dim.isValid(); };
    if (!isFloat(dtype) || std::min({batch, groups, channels, features}) < 1 || dims.empty() ||
        dims.size() > mostDims || !std::all_of(dims.begin(), dims.end(), isValidDim) ||
        !isPermutedArray(kernelShape(), kernel.strides))
      return false;
    const Sizes shape = kernelShape();
    int64_t step = 1;
    for (size_t dim = shape.size(); dim-- > 0; step *= shape[dim])
      if (result == ConvolutionResult::KernelGrad && shape[dim] > 1 && kernel.strides[dim] != step)
        return false;
    return true;
  }

  std::vector<CallFigure> figures() const {
    return {{"batch_groups_channels_features", {batch, groups, channels, features}},
            {"positions", shapeOf({}, &ConvolutionDim::positions)},
            {"taps", shapeOf({}, &ConvolutionDim::taps)}};
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_CONVOLUTION_H
