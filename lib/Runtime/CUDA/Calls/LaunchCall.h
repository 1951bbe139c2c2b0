// The library calls that need only kernels of their own: no plan, no handle and no workspace.

#ifndef KERF_RUNTIME_CUDA_CALLS_LAUNCHCALL_H
#define KERF_RUNTIME_CUDA_CALLS_LAUNCHCALL_H

#include <cuda_runtime_api.h>

namespace kerf::cuda {

/// Queues the call on `stream`. It must not wait or allocate, because the step is captured as a
/// graph. Each call specializes this in a file of this folder. There is no general definition, so
/// neither the emulator nor a program links while a call lacks one.
template <typename Call>
cudaError_t launchCall(const Call &op, char *arena, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CALLS_LAUNCHCALL_H
