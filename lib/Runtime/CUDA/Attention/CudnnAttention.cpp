#include "CudnnAttention.h"

#include "AttentionProbe.h"
#include "OwnKernels.h"

namespace kerf::cuda {

using namespace cudnn;

Status CudnnAttention::runCalls(const Problem &problem, std::span<const Call> calls,
                                const PlanOf &planOf, char *arena, char *workspace) const {
  KERF_TRY(copyBiases(problem, arena, workspace, stream));
  char *rest = workspace + ownWorkspaceBytes(problem);
  for (const Call &call : calls)
    KERF_TRY(planOf(call.shape).run(call, call.addressesIn(arena, workspace), handle, rest));
  return repairRows(problem, arena, workspace, stream);
}

Result<Plan> CudnnAttention::compareAndBuild(const Shape &shape) {
  if (const Status started = handle ? Status() : start(handle, stream); !started.ok()) {
    distrusted = true;
    return started.error();
  }
  const AttentionProbe probe(shrink(shape), /*drops=*/false);
  KERF_LET(small, Plan::build(probe.call().shape, {handle}));
  const Problem problem = probe.problem();
  auto runSmall = [&](char *arena, char *workspace) {
    return runCalls(
        problem, {&probe.call(), 1}, [&](const Shape &) -> const Plan & { return small; }, arena,
        workspace);
  };
  KERF_LET(mismatch, probe.findMismatch(stream, ownWorkspaceBytes(problem) + small.workspaceBytes(),
                                        runSmall));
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

Status CudnnAttention::take(const rt::Instruction &instruction) {
  KERF_LET(calls, callsOf(problemOf(instruction).value(), usesAtomics));
  for (const Call &call : calls)
    KERF_TRY(plan(call.shape));
  taken[&instruction] = std::move(calls);
  return {};
}

int64_t CudnnAttention::workspaceBytes(const rt::Instruction &instruction) const {
  int64_t bytes = 0;
  for (const Call &call : taken.at(&instruction))
    bytes = std::max(bytes, plans.at(call.shape)->workspaceBytes());
  return ownWorkspaceBytes(problemOf(instruction).value()) + bytes;
}

Status CudnnAttention::run(const rt::Instruction &instruction, char *arena, char *workspace) {
  return runCalls(
      problemOf(instruction).value(), taken.at(&instruction),
      [&](const Shape &shape) -> const Plan & { return *plans.at(shape); }, arena, workspace);
}

} // namespace kerf::cuda
