// Moves a rank's share between its buffer and a whole tensor that is in device memory too.

#ifndef KERF_RUNTIME_CUDA_KERNELS_SHAREKERNEL_H
#define KERF_RUNTIME_CUDA_KERNELS_SHAREKERNEL_H

#include <cuda_runtime_api.h>

#include <cstdint>

namespace kerf::cuda {

/// A box of elements, with its innermost dimension first. Strides count elements.
struct StridedCopy {
  static constexpr int mostDims = 16;
  struct Dim {
    int64_t size, fromStride, toStride;
  };

  const char *from;
  char *to;
  int64_t count; ///< The product of the sizes.
  int numDims;
  Dim dims[mostDims];
};

/// An element has 1, 2, 4 or 8 bytes.
cudaError_t launchCopy(const StridedCopy &copy, int64_t elementBytes, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_SHAREKERNEL_H
