// Attention and its gradient by kerf's own kernels. Each is queued on `stream`.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_OWNKERNELS_H
#define KERF_RUNTIME_CUDA_ATTENTION_OWNKERNELS_H

#include "kerf/Runtime/AttentionChoice.h"

#include <cuda_runtime_api.h>

namespace kerf::cuda {

Status runPlainAttention(const rt::attention::Problem &problem, char *arena, cudaStream_t stream);
/// For a problem that `splitsKeys`. The workspace has `ownWorkspaceBytes`.
Status runSplitAttention(const rt::attention::Problem &problem, char *arena, char *workspace,
                         cudaStream_t stream);
/// For a 16-bit type. The workspace has `ownWorkspaceBytes`.
Status runTensorAttention(const rt::attention::Problem &problem, char *arena, char *workspace,
                          cudaStream_t stream);
/// These two go around cuDNN's attention, and share a workspace of `ownWorkspaceBytes`. The first
/// copies the mask, if there is one. The second computes again the queries whose biases are all
/// huge: cuDNN's overflow, where they should hide the products and weigh the keys equally.
Status copyBiases(const rt::attention::Problem &problem, char *arena, char *workspace,
                  cudaStream_t stream);
Status repairRows(const rt::attention::Problem &problem, char *arena, char *workspace,
                  cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_OWNKERNELS_H
