// Random numbers for timing. A GPU draws less power on zeros than on real data, and so clocks
// higher and favours other kernels.

#ifndef KERF_RUNTIME_CUDA_KERNELS_RANDOMKERNEL_H
#define KERF_RUNTIME_CUDA_KERNELS_RANDOMKERNEL_H

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>

namespace kerf::cuda {

/// Writes `count` numbers between -1 and 1. `type` is that of a real float, and `count` is above 0.
cudaError_t launchFillRandom(cudaDataType type, void *to, int64_t count, uint32_t seed,
                             cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_RANDOMKERNEL_H
