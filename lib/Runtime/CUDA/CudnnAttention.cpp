#include "CudnnAttention.h"

#include "CudnnProbe.h"

#include "kerf/Support/Wording.h"

namespace kerf::cuda {

using namespace cudnn;

/// Earlier gradients need padding for lengths that are not multiples of 128.
constexpr size_t oldestVersion = 91600;

Status CudnnAttention::start() {
  if (const size_t version = cudnnGetVersion(); version < oldestVersion)
    return Error{"cuDNN has version " + std::to_string(version / 10000) + "." +
                     std::to_string(version / 100 % 100),
                 "install 9.16 or later"};
  KERF_CHECK(cudnnCreate(handle.out()));
  KERF_CHECK(cudnnSetStream(handle, stream));
  return {};
}

Result<Plan> CudnnAttention::compareAndBuild(const Shape &shape) {
  if (const Status started = handle ? Status() : start(); !started.ok()) {
    distrusted = true;
    return started.error();
  }
  const Shape small = shrink(shape);
  KERF_LET(smallPlan, Plan::build(small, {handle}));
  KERF_LET(mismatch, findMismatch(small, smallPlan, handle, stream));
  if (!mismatch.empty()) {
    distrusted = true;
    return Error{"cuDNN is wrong on a small problem: " + mismatch, "try another version of cuDNN"};
  }
  return Plan::build(shape, {handle});
}

Status CudnnAttention::plan(const Shape &shape) {
  auto found = plans.find(shape);
  if (found == plans.end())
    found = plans.emplace(shape, compareAndBuild(shape)).first;
  KERF_TRY(found->second);
  return {};
}

// This is an error, and no reason to fall back: ranks may differ in free memory, and replicas that
// ran different kernels would drift apart.
Status CudnnAttention::allocateWorkspace(const std::set<const rt::Instruction *> &instructions) {
  int64_t bytes = 1;
  for (const rt::Instruction *instruction : instructions)
    for (const Call &call : taken.at(instruction))
      bytes = std::max(bytes, plans.at(call.shape)->workspaceBytes());
  const cudaError_t status = cudaMalloc(workspace.out(), bytes);
  if (status == cudaErrorMemoryAllocation)
    return Error{"the GPU has no room for the " + formatBytes(bytes) +
                     " of workspace that cuDNN's attention needs",
                 usesAtomics ? "set KERF_CUDNN=off, which needs none"
                             : "set KERF_CUDNN=nondeterministic, which needs less, or "
                               "KERF_CUDNN=off, which needs none"};
  return check(status, "cudaMalloc");
}

Status CudnnAttention::take(const rt::Instruction &instruction) {
  const auto *grad = std::get_if<rt::AttentionGrad>(&instruction.operation);
  KERF_LET(calls, grad ? callsOf(*grad, usesAtomics)
                       : callsOf(std::get<rt::Attention>(instruction.operation)));
  for (const Call &call : calls)
    KERF_TRY(plan(call.shape));
  taken[&instruction] = std::move(calls);
  return {};
}

Status CudnnAttention::run(const rt::Instruction &instruction, char *arena) {
  for (const Call &call : taken.at(&instruction))
    KERF_TRY(plans.at(call.shape)->run(call, handle, arena, workspace));
  return {};
}

} // namespace kerf::cuda
