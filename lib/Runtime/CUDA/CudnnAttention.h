// The instructions of a step that cuDNN runs, with their plans and their workspace.

#ifndef KERF_RUNTIME_CUDA_CUDNNATTENTION_H
#define KERF_RUNTIME_CUDA_CUDNNATTENTION_H

#include "CudnnPlan.h"

#include <map>

namespace kerf::cuda {

class CudnnAttention {
public:
  CudnnAttention(cudaStream_t stream, bool usesAtomics, bool warns)
      : stream(stream), usesAtomics(usesAtomics), warns(warns) {}

  /// Takes every 16-bit attention and gradient that it can, and warns once of those that it leaves.
  Status prepare(const rt::Program &program);
  /// Queues an operation of that program. If it returns false, the portable kernel must run.
  bool run(const void *operation, char *arena);

private:
  struct Taken {
    std::string subject;
    std::vector<cudnn::Call> calls;
  };

  Status start();
  Status plan(const cudnn::Shape &shape);
  Result<cudnn::Plan> compareAndBuild(const cudnn::Shape &shape);
  Status allocateWorkspace();
  void warn(const std::string &subject, const Error &reason) const;

  cudaStream_t stream;
  bool usesAtomics, warns;
  Owned<cudnnHandle_t, cudnnDestroy> handle;
  std::map<cudnn::Shape, Result<cudnn::Plan>> plans;
  std::map<const void *, Taken> taken;
  std::optional<Error> distrust; ///< Why cuDNN runs nothing at all.
  DeviceMemory workspace;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CUDNNATTENTION_H
