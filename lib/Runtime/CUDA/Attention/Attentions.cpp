#include "Attentions.h"

#include "../../KeySplit.h"
#include "AttentionProbe.h"
#include "LibraryChoice.h"
#include "OwnKernels.h"
#ifdef KERF_HAS_CUDNN
#include "CudnnAttention.h"
#endif

#include "kerf/Support/Formatting.h"

namespace kerf::cuda {

using namespace rt::attention;

/// The attentions and gradients that the plain kernels need not run.
static std::vector<const rt::Instruction *> candidatesIn(const rt::Program &part) {
  std::vector<const rt::Instruction *> candidates;
  for (const rt::Instruction &instruction : part.step)
    if (const auto problem = problemOf(instruction);
        problem && (rt::isHalf(problem->op.dtype) || splitsKeys(*problem)))
      candidates.push_back(&instruction);
  return candidates;
}

static std::string describe(const rt::Instruction &instruction) {
  const bool isGrad = std::holds_alternative<rt::AttentionGrad>(instruction.operation);
  return (isGrad ? "attention's gradient" : "attention") +
         (instruction.source.empty() ? "" : " in " + quote(instruction.source));
}

std::optional<Attentions::Refusal> Attentions::takeWhatFits(bool usesAtomics) {
  std::optional<Refusal> first;
  for (const rt::Instruction *instruction : candidatesIn(program.partOf(rank))) {
    if (!suitsCudnn(problemOf(*instruction).value(), usesAtomics))
      continue;
    if (!library)
      return Refusal{"all attention", builtWithoutCudnn()};
    const Status status = library->take(*instruction);
    if (status.ok()) {
      fused.insert(instruction);
    } else if (library->isDistrusted()) {
      fused.clear();
      return Refusal{"all attention", status.error()};
    } else if (!first) {
      first = {describe(*instruction), status.error()};
    }
  }
  return first;
}

Status Attentions::checkOwnKernels(const Problem &problem) {
  if (isEmpty(problem.op))
    return {};
  Shape shape = featuresOf(problem);
  const bool splits = splitsKeys(problem);
  shape.group = 2;
  if (splits) {
    // Under a causal mask, the first few queries would see next to nothing.
    shape.causal = false;
    shape.window = 0;
    shape.keyHeads = 2;
  }
  for (Operand operand : allOperands)
    if (operand != Bias)
      shape.strides[operand] = packedStrides(shape.sizes(operand));
  if (problem.op.mask)
    shape.strides[Bias] = {0, 1, problem.op.mask->strides[problem.op.batch.size()] != 0, 1};
  const bool drops = problem.op.rowState.has_value(), hasRanges = problem.op.keyBegins.has_value();
  const Shape small = shrink(shape);
  if (!checked.emplace(small, drops, hasRanges).second)
    return {};

  AttentionProbe probe(small, drops);
  if (splits)
    probe.addDecodingFeatures();
  else if (hasRanges)
    probe.addKeyRanges();
  const auto runFast = splits ? runSplitAttention : runTensorAttention;
  KERF_LET(mismatch, probe.findMismatch(stream, ownWorkspaceBytes(probe.problem()),
                                        [&](char *arena, char *room) {
                                          return runFast(probe.problem(), arena, room, stream);
                                        }));
  if (mismatch.empty())
    return {};
  if (splits)
    return Error{"kerf's attention for a few queries is wrong on a small problem: " + mismatch,
                 "build with another version of nvcc"};
  return Error{"kerf's attention on tensor cores is wrong on a small problem: " + mismatch,
               "build with another version of nvcc or with -DCMAKE_CUDA_ARCHITECTURES=80-virtual, "
               "or use --precision f32"};
}

// This is an error, and no reason to fall back: ranks may differ in free memory, and replicas that
// ran different kernels would drift apart.
Status Attentions::allocateWorkspace() {
  int64_t own = 0, forLibrary = 0;
  for (const rt::Instruction *instruction : candidatesIn(program.partOf(rank))) {
    own = std::max(own, ownWorkspaceBytes(problemOf(*instruction).value()));
    if (fused.contains(instruction))
      forLibrary = std::max(forLibrary, library->workspaceBytes(*instruction));
  }
  const int64_t bytes = std::max(own, forLibrary);
  const cudaError_t status = bytes > 0 ? cudaMalloc(workspace.out(), bytes) : cudaSuccess;
  if (status == cudaErrorMemoryAllocation)
    return Error{"the GPU has no room for the " + formatBytes(bytes) + " of workspace that " +
                     (bytes > 2 * own ? "cuDNN's attention" : "attention") + " needs",
                 bytes > 2 * own ? "set KERF_CUDNN=off, which needs " + formatBytes(own)
                                 : "use more --microbatches, or a smaller batch"};
  return check(status, "cudaMalloc");
}

Status Attentions::prepare(cudaStream_t given, Collectives &collectives, bool warns) {
  stream = given;
  KERF_LET(use, readCudnnUse());
  std::optional<Refusal> refusal;
  if (use != CudnnUse::Off) {
#ifdef KERF_HAS_CUDNN
    library = std::make_unique<CudnnAttention>(stream, use == CudnnUse::Nondeterministic);
#endif
    refusal = takeWhatFits(use == CudnnUse::Nondeterministic);
  }

  const size_t taken = fused.size();
  KERF_LET(differed, keepAgreed(program, rank, candidatesIn, fused, collectives,
                                "the ranks' choice of attention kernels"));
  if (fused.size() < taken && warns)
    warnOfOwnKernel("attention",
                    {"another rank does without it, and replicas must run the same kernels"});
  if (refusal && differed)
    warnOfOwnKernel("on rank " + std::to_string(rank) + ", " + refusal->subject, refusal->reason);
  else if (refusal && warns)
    warnOfOwnKernel(refusal->subject, refusal->reason);
  for (const rt::Instruction *instruction : candidatesIn(program.partOf(rank)))
    if (!fused.contains(instruction))
      KERF_TRY(checkOwnKernels(problemOf(*instruction).value()));
  return allocateWorkspace();
}

Status Attentions::run(const rt::Instruction &instruction, char *arena) {
  if (fused.contains(&instruction)) {
    const Status status = library->run(instruction, arena, workspace.bytes());
    if (status.ok())
      return {};
    // Neither the other ranks nor a captured graph could follow a change of kernels.
    return Error{status.error().message, "set KERF_CUDNN=off to do without cuDNN"};
  }
  const Problem problem = problemOf(instruction).value();
  if (splitsKeys(problem))
    return runSplitAttention(problem, arena, workspace.bytes(), stream);
  return rt::isHalf(problem.op.dtype) && problem.op.softCap == 0
             ? runTensorAttention(problem, arena, workspace.bytes(), stream)
             : runPlainAttention(problem, arena, stream);
}

} // namespace kerf::cuda
