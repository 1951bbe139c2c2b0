// kerf's own convolution kernels. None uses atomics, so each gives the same bits every time.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONKERNELS_H
#define KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONKERNELS_H

#include "kerf/Runtime/Calls/Convolution.h"

#include <cuda_runtime_api.h>

namespace kerf::cuda {

enum class OwnKernel {
  Plain, ///< A thread for each element. It is the reference, and suits groups of few channels.
  Tiled, ///< A matrix product in shared memory, which reads the windows where they lie.
};

OwnKernel ownKernelFor(const rt::Convolution &op);
int64_t ownWorkspaceBytes(const rt::Convolution &op, OwnKernel kernel);
cudaError_t launchConvolution(const rt::Convolution &op, OwnKernel kernel, char *arena,
                              char *workspace, cudaStream_t stream);

/// Copies the call's kernel to `packed` as [g,f,taps,c], or from there if the call writes it.
cudaError_t launchRepack(const rt::Convolution &op, char *arena, char *packed, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONKERNELS_H
