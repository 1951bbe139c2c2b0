// NCCL has no 16-bit integer, so such values are reduced as 32-bit ones.

#ifndef KERF_RUNTIME_CUDA_KERNELS_CONVERTKERNEL_H
#define KERF_RUNTIME_CUDA_KERNELS_CONVERTKERNEL_H

#include <cuda_runtime_api.h>

#include <cstdint>

namespace kerf::cuda {

cudaError_t launchConvert(const int16_t *from, int32_t *to, int64_t count, cudaStream_t stream);
cudaError_t launchConvert(const int32_t *from, int16_t *to, int64_t count, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_CONVERTKERNEL_H
