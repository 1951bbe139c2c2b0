// A convolution on random numbers, and its answer by the definition.

#ifndef KERF_TEST_UNIT_RUNTIME_CONVOLUTIONCASE_H
#define KERF_TEST_UNIT_RUNTIME_CONVOLUTIONCASE_H

#include "Arena.h"

#include <gmock/gmock.h>

namespace kerf::rt {

constexpr ConvolutionResult convolutionResults[] = {
    ConvolutionResult::Forward, ConvolutionResult::ImageGrad, ConvolutionResult::KernelGrad};

struct ConvolutionShape {
  int64_t batch, groups, channels, features;
  std::vector<ConvolutionDim> dims;
  bool tapsFirst = false; ///< A kernel that is read lies as [taps,c,g,f], as in JAX.
};

struct ConvolutionCase {
  ConvolutionCase(const ConvolutionShape &shape, ConvolutionResult result, DType dtype)
      : op{result, dtype, shape.batch, shape.groups, shape.channels, shape.features, shape.dims} {
    const Sizes sizes = op.kernelShape();
    std::vector<size_t> minorFirst;
    for (size_t dim = sizes.size(); dim-- > 3;)
      minorFirst.push_back(dim);
    if (shape.tapsFirst && result != ConvolutionResult::KernelGrad)
      minorFirst.insert(minorFirst.begin(), {1, 0, 2});
    else
      minorFirst.insert(minorFirst.end(), {2, 1, 0});
    Sizes strides(sizes.size());
    int64_t step = 1;
    for (size_t dim : minorFirst)
      strides[dim] = std::exchange(step, step * sizes[dim]);
    op.image = arena.add(dtype, op.imageElements());
    op.output = arena.add(dtype, op.outputElements());
    op.kernel = arena.add(dtype, sizes, strides);
  }

  /// The numbers are sixteenths, so the sums are exact and only the result is rounded.
  void expectRight() const {
    const int64_t offsets[] = {op.output, op.image, op.kernel.offset},
                  counts[] = {op.outputElements(), op.imageElements(), op.kernelElements()};
    std::vector<double> tensors[3];
    for (int tensor = 0; tensor < 3; ++tensor)
      for (int64_t at = 0; at < counts[tensor]; ++at)
        tensors[tensor].push_back(arena.get(op.dtype, offsets[tensor], at));
    const int given = int(op.result), a = (given + 1) % 3, b = (given + 2) % 3;
    std::vector<double> sums(counts[given]);
    for (int64_t n = 0; n < op.batch; ++n)
      forEachTerm(0, n, n, 0, [&](const std::array<int64_t, 3> &at) {
        sums[at[given]] += tensors[a][at[a]] * tensors[b][at[b]];
      });
    for (int64_t at = 0; at < counts[given]; ++at)
      ASSERT_EQ(tensors[given][at], roundedTo(op.dtype, sums[at]))
          << keywordOf(op.result) << " in " << dtypeName(op.dtype) << ", element " << at;
  }

  Arena arena;
  Convolution op;

private:
  void forEachTerm(size_t dim, int64_t position, int64_t pixel, int64_t tap,
                   const auto &visit) const {
    const Sizes &steps = op.kernel.strides;
    if (dim == op.dims.size()) {
      for (int64_t g = 0; g < op.groups; ++g)
        for (int64_t f = 0; f < op.features; ++f)
          for (int64_t c = 0; c < op.channels; ++c)
            visit({(position * op.groups + g) * op.features + f,
                   (pixel * op.groups + g) * op.channels + c,
                   tap + g * steps[0] + f * steps[1] + c * steps[2]});
      return;
    }
    const ConvolutionDim &d = op.dims[dim];
    for (int64_t p = 0; p < d.positions; ++p)
      for (int64_t t = 0; t < d.taps; ++t)
        if (const int64_t row = p * d.stride + t * d.dilation - d.pad; row >= 0 && row < d.rows)
          forEachTerm(dim + 1, position * d.positions + p, pixel * d.rows + row,
                      tap + t * steps[3 + dim], visit);
  }
};

} // namespace kerf::rt

#endif // KERF_TEST_UNIT_RUNTIME_CONVOLUTIONCASE_H
