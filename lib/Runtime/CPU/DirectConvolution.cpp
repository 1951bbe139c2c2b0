// The kernel is packed as [tap, g, c, f]. Each pair of a position and a tap is then one small
// product over adjacent elements, which for a depthwise convolution is a row of multiplications.

#include "DirectConvolution.h"

#include "Vectors.h"

#include <array>

namespace kerf::rt {
namespace {

using enum ConvolutionResult;
using Dims = std::array<ConvolutionDim, Convolution::mostDims>;

/// Calls `visit(packed, stored)` with the two places of each element of the kernel.
void forEachWeight(const Convolution &op, auto visit) {
  const Sizes &steps = op.kernel.strides;
  int64_t packed = 0;
  for (int64_t tap = 0; tap < op.taps(); ++tap) {
    int64_t first = 0, rest = tap;
    for (size_t dim = op.dims.size(); dim-- > 0; rest /= op.dims[dim].taps)
      first += rest % op.dims[dim].taps * steps[3 + dim];
    for (int64_t g = 0; g < op.groups; ++g)
      for (int64_t c = 0; c < op.channels; ++c)
        for (int64_t f = 0; f < op.features; ++f)
          visit(packed++, first + g * steps[0] + f * steps[1] + c * steps[2]);
  }
}

/// Calls `visit(pixel, position, tap)` for the terms that lie inside the image. The three numbers
/// count through the dimensions from `dim` on, after the given ones.
template <size_t dim = 0>
KERF_INLINE inline void forEachTerm(const Dims &dims, int64_t pixel, int64_t position, int64_t tap,
                                    const auto &visit) {
  if constexpr (dim == Convolution::mostDims) {
    visit(pixel, position, tap);
  } else {
    const ConvolutionDim d = dims[dim];
    for (int64_t p = 0; p < d.positions; ++p)
      for (int64_t t = 0, row = p * d.stride - d.pad; t < d.taps; ++t, row += d.dilation)
        if (row >= 0 && row < d.rows)
          forEachTerm<dim + 1>(dims, pixel * d.rows + row, position * d.positions + p,
                               tap * d.taps + t, visit);
  }
}

template <ConvolutionResult result, typename T>
KERF_INLINE inline void addTerm(T &image, T &output, T &weight) {
  if constexpr (result == Forward)
    output += image * weight;
  else if constexpr (result == ImageGrad)
    image += output * weight;
  else
    weight += image * output;
}

template <ConvolutionResult result, typename T>
KERF_INLINE inline void addTerms(T *__restrict image, T *__restrict output, T *__restrict weights,
                                 int64_t groups, int64_t channels, int64_t features) {
  if (channels * features == 1) {
    for (int64_t g = 0; g < groups; ++g)
      addTerm<result>(image[g], output[g], weights[g]);
    return;
  }
  for (int64_t g = 0; g < groups; ++g, output += features)
    for (int64_t c = 0; c < channels; ++c, ++image, weights += features)
      for (int64_t f = 0; f < features; ++f)
        addTerm<result>(*image, output[f], weights[f]);
}

template <ConvolutionResult result, typename T>
void addAllTerms(const Convolution &op, T *image, T *output, T *packed) {
  Dims dims = {};
  std::ranges::copy_backward(op.dims, dims.end());
  const int64_t groups = op.groups, channels = op.channels, features = op.features;
  withVectors([&]<int>() KERF_INLINE {
    for (int64_t n = 0; n < op.batch; ++n)
      forEachTerm(dims, n, n, 0, [=](int64_t pixel, int64_t position, int64_t tap) KERF_INLINE {
        addTerms<result>(image + pixel * groups * channels, output + position * groups * features,
                         packed + tap * groups * channels * features, groups, channels, features);
      });
  });
}

} // namespace

template <typename T>
void convolveDirectly(const Convolution &shape, const ConvolutionData<T> &data, T *scratch) {
  if (shape.result == KernelGrad) {
    std::fill_n(scratch, shape.kernelElements(), 0);
    addAllTerms<KernelGrad>(shape, data.image, data.output, scratch);
    forEachWeight(shape, [&](int64_t from, int64_t to) { data.kernel[to] = scratch[from]; });
    return;
  }
  forEachWeight(shape, [&](int64_t to, int64_t from) { scratch[to] = data.kernel[from]; });
  if (shape.result == Forward) {
    std::fill_n(data.output, shape.outputElements(), 0);
    addAllTerms<Forward>(shape, data.image, data.output, scratch);
  } else {
    std::fill_n(data.image, shape.imageElements(), 0);
    addAllTerms<ImageGrad>(shape, data.image, data.output, scratch);
  }
}

template void convolveDirectly(const Convolution &, const ConvolutionData<float> &, float *);
template void convolveDirectly(const Convolution &, const ConvolutionData<double> &, double *);

} // namespace kerf::rt
