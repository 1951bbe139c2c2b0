// The comparison of cuDNN with the portable kernels that precedes its use.

#ifndef KERF_RUNTIME_CUDA_CUDNNPROBE_H
#define KERF_RUNTIME_CUDA_CUDNNPROBE_H

#include "CudnnPlan.h"

namespace kerf::cuda::cudnn {

/// A small shape with the same type, head sizes and masks. Its strides come in the same order, and
/// leave gaps in the same places. It is never larger than `shape`.
Shape shrink(const Shape &shape);

/// Runs cuDNN and the portable kernel on the same random numbers. Says where they differ by more
/// than rounding, or gives "". The handle is set to `stream`.
Result<std::string> findMismatch(const Shape &shape, const Plan &plan, cudnnHandle_t handle,
                                 cudaStream_t stream);

} // namespace kerf::cuda::cudnn

#endif // KERF_RUNTIME_CUDA_CUDNNPROBE_H
