// An embedding's gradient, without atomics.

#ifndef KERF_RUNTIME_CUDA_KERNELS_SCATTERADDKERNEL_H
#define KERF_RUNTIME_CUDA_KERNELS_SCATTERADDKERNEL_H

#include <cstdint>

#include <cuda_runtime_api.h>
#include <library_types.h>

namespace kerf::cuda {

/// An rt::ScatterAdd with addresses in place of offsets.
struct ScatterAddProblem {
  cudaDataType dtype; ///< CUDA_R_32F or CUDA_R_64F.
  int64_t batch, count, rows, width;
  const void *updates;
  const int64_t *indices;
  void *out;
};

cudaError_t launchScatterAdd(ScatterAddProblem problem, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_SCATTERADDKERNEL_H
