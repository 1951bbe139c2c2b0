// cuDNN's fused kernels for one shape of attention, or of its gradient.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_CUDNNPLAN_H
#define KERF_RUNTIME_CUDA_ATTENTION_CUDNNPLAN_H

#include "CudnnGraph.h"

namespace kerf::cuda::cudnn {

class Plan {
public:
  /// The configurations of engines that accept the shape, the most promising first.
  static Result<std::vector<Descriptor>> candidatesFor(const Shape &shape, Target target,
                                                       Descriptors &descriptors);
  /// Compiles the first candidate that can be compiled.
  static Result<Plan> build(const Shape &shape, Target target);

  int64_t workspaceBytes() const { return ownBytes + libraryBytes; }
  /// Queues the call, which has this plan's shape, on the handle's stream.
  Status run(const Call &call, const PerOperand<char *> &operands, cudnnHandle_t handle,
             char *workspace) const;

private:
  Descriptors descriptors;
  Descriptor plan = nullptr;
  /// The workspace starts with the tensors that the graph names, and the rest is cuDNN's.
  int64_t ownBytes = 0, libraryBytes = 0;
};

} // namespace kerf::cuda::cudnn

#endif // KERF_RUNTIME_CUDA_ATTENTION_CUDNNPLAN_H
