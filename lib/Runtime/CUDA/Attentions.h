// Attention and its gradient: by cuDNN where that is built in and fits, or by the portable kernels.

#ifndef KERF_RUNTIME_CUDA_ATTENTIONS_H
#define KERF_RUNTIME_CUDA_ATTENTIONS_H

#include "kerf/Runtime/Program.h"

#include <cuda_runtime_api.h>

#include <memory>

namespace kerf::cuda {

class CudnnAttention;

class Attentions {
public:
  /// Chooses the kernels, as KERF_CUDNN allows. `program` outlives this object. Ranks that are
  /// alike would all give the same warning, so only one of them `warns`.
  Status prepare(const rt::Program &program, cudaStream_t stream, bool warns);
  /// Each queues an operation of that program on that stream.
  Status run(const rt::Attention &op, char *arena) const;
  Status run(const rt::AttentionGrad &grad, char *arena) const;

private:
  bool ranFused(const void *operation, char *arena) const;

  cudaStream_t stream = nullptr;
  std::shared_ptr<CudnnAttention> fused; ///< Unlike a unique_ptr, it needs no definition to end.
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTIONS_H
