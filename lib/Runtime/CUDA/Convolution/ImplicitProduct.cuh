// Each group of a convolution is a matrix product, whose left matrix is never stored:
//
//                 rows              columns    summed
//   forward       n, position       f          tap, c
//   image_grad    n, pixel          c          tap, f
//   kernel_grad   tap, c            f          n, position
//
// A kernel's gradient has few results and long sums, so those are cut into parts.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_IMPLICITPRODUCT_CUH
#define KERF_RUNTIME_CUDA_CONVOLUTION_IMPLICITPRODUCT_CUH

#include "Kernels/Kernel.cuh"

#include "kerf/Runtime/Calls/Convolution.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace kerf::cuda::convolution {

using Gives = rt::ConvolutionResult;

/// An index of a matrix: a place along the three dimensions, and either an image or a channel.
struct Place {
  int at[3];
  int64_t other;
};

/// Most indices fit 32 bits, in which a GPU divides many times faster.
__device__ inline int64_t takeDigit(int64_t &index, int64_t base) {
  const int64_t whole = index;
  index = (whole | base) >> 32 ? whole / base : int64_t(uint32_t(whole) / uint32_t(base));
  return whole - index * base;
}

/// `T` is the type that is summed in. It has three dimensions, of which the first may be trivial.
template <typename T>
struct Product {
  Gives gives;
  rt::DType dtype;
  int64_t groups, channels, features;
  int rows[3], positions[3], taps[3], strides[3], dilations[3], pads[3];
  int64_t kernelSteps[6];
  char *image, *output, *kernel;

  int64_t height, width, depth; ///< The numbers of rows, columns and summed indices.
  int64_t parts, partDepth;
  T *terms; ///< [part, row, g, column], if there is more than one part.

  __device__ T read(const char *tensor, int64_t at) const {
    if (dtype == rt::DType::BF16)
      return __bfloat162float(load(reinterpret_cast<const __nv_bfloat16 *>(tensor) + at));
    if (dtype == rt::DType::F16)
      return __half2float(load(reinterpret_cast<const __half *>(tensor) + at));
    return load(reinterpret_cast<const T *>(tensor) + at);
  }

  __device__ void write(char *tensor, int64_t at, T value) const {
    if (dtype == rt::DType::BF16)
      store(reinterpret_cast<__nv_bfloat16 *>(tensor) + at, __float2bfloat16(float(value)));
    else if (dtype == rt::DType::F16)
      store(reinterpret_cast<__half *>(tensor) + at, __float2half(float(value)));
    else
      store(reinterpret_cast<T *>(tensor) + at, value);
  }

  __device__ static Place inImages(int64_t index, const int (&sizes)[3]) {
    Place place;
#pragma unroll
    for (int d = 2; d >= 0; --d)
      place.at[d] = int(takeDigit(index, sizes[d]));
    place.other = index;
    return place;
  }

  __device__ Place inKernel(int64_t index, int64_t inner) const {
    const int64_t channel = takeDigit(index, inner);
    Place place = inImages(index, taps);
    place.other = channel;
    return place;
  }

  __device__ Place row(int64_t index) const {
    if (gives == Gives::KernelGrad)
      return inKernel(index, channels);
    return gives == Gives::Forward ? inImages(index, positions) : inImages(index, rows);
  }

  __device__ Place summed(int64_t index) const {
    if (gives == Gives::KernelGrad)
      return inImages(index, positions);
    return inKernel(index, gives == Gives::Forward ? channels : features);
  }

  /// The summed index after `place`, with no division.
  __device__ void advance(Place &place) const {
    const bool countsImages = gives == Gives::KernelGrad;
    if (!countsImages && ++place.other < (gives == Gives::Forward ? channels : features))
      return;
    place.other = countsImages ? place.other : 0;
#pragma unroll
    for (int d = 2; d >= 0; --d) {
      if (++place.at[d] < (countsImages ? positions[d] : taps[d]))
        return;
      place.at[d] = 0;
    }
    place.other += countsImages;
  }

  __device__ int64_t kernelOffset(int64_t g, int64_t f, int64_t c, const Place &tap) const {
    return g * kernelSteps[0] + f * kernelSteps[1] + c * kernelSteps[2] +
           tap.at[0] * kernelSteps[3] + tap.at[1] * kernelSteps[4] + tap.at[2] * kernelSteps[5];
  }

  /// Zero where the window lies outside the image, or between two positions.
  __device__ T left(int64_t g, const Place &ofRow, const Place &ofSum) const {
    const Place outer = gives == Gives::KernelGrad ? ofSum : ofRow,
                tap = gives == Gives::KernelGrad ? ofRow : ofSum;
    int64_t pixel = outer.other;
#pragma unroll
    for (int d = 0; d < 3; ++d) {
      const int shift = tap.at[d] * dilations[d] - pads[d];
      int at = outer.at[d] - shift;
      if (gives != Gives::ImageGrad)
        at = outer.at[d] * strides[d] + shift;
      else if (strides[d] > 1)
        at = at % strides[d] == 0 ? at / strides[d] : -1;
      const int size = gives == Gives::ImageGrad ? positions[d] : rows[d];
      if (at < 0 || at >= size)
        return 0;
      pixel = pixel * size + at;
    }
    return gives == Gives::ImageGrad ? read(output, (pixel * groups + g) * features + tap.other)
                                     : read(image, (pixel * groups + g) * channels + tap.other);
  }

  /// `ofSum` is the place of summed index `k`.
  __device__ T right(int64_t g, int64_t k, const Place &ofSum, int64_t column) const {
    if (gives == Gives::KernelGrad)
      return read(output, (k * groups + g) * features + column);
    return read(kernel, gives == Gives::Forward ? kernelOffset(g, column, ofSum.other, ofSum)
                                                : kernelOffset(g, ofSum.other, column, ofSum));
  }

  __device__ void writeResult(int64_t g, int64_t index, int64_t column, T sum) const {
    if (gives != Gives::KernelGrad)
      return write(gives == Gives::Forward ? output : image, (index * groups + g) * width + column,
                   sum);
    const Place tap = row(index);
    write(kernel, kernelOffset(g, column, tap.other, tap), sum);
  }

  __device__ T *termAt(int64_t part, int64_t g, int64_t index, int64_t column) const {
    return terms + ((part * height + index) * groups + g) * width + column;
  }

  __device__ void writePart(int64_t part, int64_t g, int64_t index, int64_t column, T sum) const {
    if (parts > 1)
      store(termAt(part, g, index, column), sum);
    else
      writeResult(g, index, column, sum);
  }

  __device__ int64_t endOfPart(int64_t part) const {
    return minimum((part + 1) * partDepth, depth);
  }
};

} // namespace kerf::cuda::convolution

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_IMPLICITPRODUCT_CUH
