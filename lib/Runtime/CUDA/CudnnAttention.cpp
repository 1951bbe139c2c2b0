#include "CudnnAttention.h"

#include "CudnnProbe.h"

#include "kerf/Support/Wording.h"

#include <cstdio>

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
  if (!handle)
    if (const Status started = start(); !started.ok())
      return *(distrust = started.error());
  const Shape small = shrink(shape);
  KERF_LET(smallPlan, Plan::build(small, {handle}));
  KERF_LET(mismatch, findMismatch(small, smallPlan, handle, stream));
  if (!mismatch.empty())
    return *(distrust = Error{"cuDNN is wrong on a small problem: " + mismatch,
                              "try another version of cuDNN"});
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
Status CudnnAttention::allocateWorkspace() {
  int64_t bytes = 1;
  for (const auto &[operation, instruction] : taken)
    for (const Call &call : instruction.calls)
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

void CudnnAttention::warn(const std::string &subject, const Error &reason) const {
  if (warns)
    std::fprintf(stderr,
                 "warning: %s runs on the slower portable kernel, not on cuDNN: %s\n"
                 "note: %sset KERF_CUDNN=off to choose that kernel without this warning\n",
                 subject.c_str(), reason.message.c_str(),
                 reason.remedy.empty() ? "" : (reason.remedy + ", or ").c_str());
}

Status CudnnAttention::prepare(const rt::Program &program) {
  std::optional<std::pair<std::string, Error>> firstLeft;
  for (const rt::Instruction &instruction : program.step) {
    const auto *grad = std::get_if<rt::AttentionGrad>(&instruction.operation);
    const auto *op = grad ? &grad->forward : std::get_if<rt::Attention>(&instruction.operation);
    if (!op || rt::byteWidth(op->dtype) != 2)
      continue;
    const std::string subject =
        (grad ? "attention's gradient" : "attention") +
        (instruction.source.empty() ? "" : " in " + quote(instruction.source));
    const Status status = [&]() -> Status {
      KERF_LET(calls, grad ? callsOf(*grad, usesAtomics) : callsOf(*op));
      for (const Call &call : calls)
        KERF_TRY(plan(call.shape));
      taken[grad ? static_cast<const void *>(grad) : op] = {subject, std::move(calls)};
      return {};
    }();
    if (distrust) {
      taken.clear();
      warn("all attention", *distrust);
      return {};
    }
    if (!status.ok() && !firstLeft)
      firstLeft = {subject, status.error()};
  }
  if (firstLeft)
    warn(firstLeft->first, firstLeft->second);
  return taken.empty() ? Status() : allocateWorkspace();
}

bool CudnnAttention::run(const void *operation, char *arena) {
  const auto found = taken.find(operation);
  if (found == taken.end())
    return false;
  for (const Call &call : found->second.calls)
    if (const Status status = plans.at(call.shape)->run(call, handle, arena, workspace);
        !status.ok()) {
      warns = true; // The other ranks may not have met this.
      warn("from " + found->second.subject + " on, all attention", status.error());
      taken.clear();
      return false;
    }
  return true;
}

} // namespace kerf::cuda
