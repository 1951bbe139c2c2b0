// The instructions of a step that cuDNN runs, with their plans.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_CUDNNATTENTION_H
#define KERF_RUNTIME_CUDA_ATTENTION_CUDNNATTENTION_H

#include "Attentions.h"
#include "CudnnPlan.h"

#include <functional>
#include <map>

namespace kerf::cuda {

class CudnnAttention final : public FusedAttention {
public:
  CudnnAttention(cudaStream_t stream, bool usesAtomics)
      : stream(stream), usesAtomics(usesAtomics) {}

  Status take(const rt::Instruction &instruction) override;
  bool isDistrusted() const override { return distrusted; }
  int64_t workspaceBytes(const rt::Instruction &instruction) const override;
  Status run(const rt::Instruction &instruction, char *arena, char *workspace) override;

private:
  using PlanOf = std::function<const cudnn::Plan &(const cudnn::Shape &)>;

  Status runCalls(const cudnn::Problem &problem, std::span<const cudnn::Call> calls,
                  const PlanOf &planOf, char *arena, char *workspace) const;
  Status plan(const cudnn::Shape &shape);
  Result<cudnn::Plan> compareAndBuild(const cudnn::Shape &shape);

  cudaStream_t stream;
  bool usesAtomics, distrusted = false;
  cudnn::Handle handle;
  std::map<cudnn::Shape, Result<cudnn::Plan>> plans;
  std::map<const rt::Instruction *, std::vector<cudnn::Call>> taken;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_CUDNNATTENTION_H
