#include "Convolutions.h"

#include "ConvolutionKernels.h"
#include "ConvolutionProbe.h"
#include "LibraryChoice.h"
#ifdef KERF_HAS_CUDNN
#include "CudnnConvolution.h"
#endif

#include "kerf/Support/Formatting.h"

namespace kerf::cuda {

static const rt::Convolution &callOf(const rt::Instruction *instruction) {
  return *std::get_if<rt::Convolution>(&instruction->operation);
}

static std::vector<const rt::Instruction *> convolutionsIn(const rt::Program &part) {
  std::vector<const rt::Instruction *> found;
  for (const rt::Instruction &instruction : part.step)
    if (std::holds_alternative<rt::Convolution>(instruction.operation))
      found.push_back(&instruction);
  return found;
}

/// Equal for the calls that one method serves.
static rt::Sizes keyOf(const rt::Convolution &op) {
  rt::Sizes key = op.kernel.strides;
  key.insert(key.end(), {int64_t(op.result), int64_t(op.dtype), op.batch, op.groups, op.channels,
                         op.features, op.image % 16, op.output % 16, op.kernel.offset % 16});
  for (const rt::ConvolutionDim &dim : op.dims)
    key.insert(key.end(), {dim.rows, dim.positions, dim.taps, dim.stride, dim.dilation, dim.pad});
  return key;
}

static ConvolutionMethod ownMethod(const rt::Convolution &op, OwnKernel kernel,
                                   cudaStream_t stream) {
  return {[=](const rt::Convolution &call, char *arena, char *workspace) {
            return check(launchConvolution(call, kernel, arena, workspace, stream), "convolution");
          },
          ownWorkspaceBytes(op, kernel)};
}

Status Convolutions::takeWithCudnn([[maybe_unused]] cudaStream_t stream, Collectives &collectives,
                                   bool warns) {
  KERF_LET(use, readCudnnUse());
  std::set<const rt::Instruction *> taken;
  std::optional<std::pair<std::string, Error>> refusal;
#ifdef KERF_HAS_CUDNN
  CudnnConvolutions library(stream, {tf32, use == CudnnUse::Nondeterministic});
  std::map<rt::Sizes, Result<ConvolutionMethod>> known;
#endif
  for (const rt::Instruction *instruction : convolutionsIn(program.partOf(rank))) {
    const rt::Convolution &op = callOf(instruction);
    if (use == CudnnUse::Off || op.dtype == rt::DType::F64)
      continue;
#ifdef KERF_HAS_CUDNN
    auto found = known.find(keyOf(op));
    if (found == known.end())
      found = known.emplace(keyOf(op), library.take(op)).first;
    if (found->second.ok()) {
      methods[instruction] = *found->second;
      taken.insert(instruction);
    } else if (library.isDistrusted()) {
      taken.clear();
      refusal = {"every convolution", found->second.error()};
      break;
    } else if (!refusal) {
      refusal = {"a convolution in " + quote(instruction->source), found->second.error()};
    }
#else
    refusal = {"every convolution", builtWithoutCudnn()};
#endif
  }

  const size_t before = taken.size();
  KERF_LET(differed, keepAgreed(program, rank, convolutionsIn, taken, collectives,
                                "the ranks' choice of convolution kernels"));
  if (taken.size() < before && warns)
    warnOfOwnKernel("a convolution",
                    {"another rank does without it, and replicas must run the same kernels"});
  if (refusal && (differed || warns))
    warnOfOwnKernel((differed ? "on rank " + std::to_string(rank) + ", " : "") + refusal->first,
                    refusal->second);
  std::erase_if(methods, [&](const auto &entry) { return !taken.contains(entry.first); });
  return {};
}

Status Convolutions::prepare(cudaStream_t stream, Collectives &collectives, bool warns) {
  KERF_TRY(takeWithCudnn(stream, collectives, warns));
  std::set<rt::Sizes> checked;
  int64_t bytes = 0;
  for (const rt::Instruction *instruction : convolutionsIn(program.partOf(rank))) {
    const rt::Convolution &op = callOf(instruction);
    const OwnKernel kernel = ownKernelFor(op);
    const auto [method, isOwn] = methods.try_emplace(instruction, ownMethod(op, kernel, stream));
    bytes = std::max(bytes, method->second.workspaceBytes);
    if (!isOwn || kernel == OwnKernel::Plain)
      continue;
    const rt::Convolution small = shrink(op);
    if (!checked.insert(keyOf(small)).second)
      continue;
    KERF_LET(mismatch, findMismatch(small, ownMethod(small, kernel, stream), false, stream));
    if (!mismatch.empty())
      return Error{"kerf's tiled convolution is wrong on a small problem: " + mismatch,
                   "build with another version of nvcc"};
  }
  const cudaError_t status = bytes > 0 ? cudaMalloc(workspace.out(), bytes) : cudaSuccess;
  if (status == cudaErrorMemoryAllocation)
    return Error{"the GPU has no room for the " + formatBytes(bytes) +
                     " of workspace that convolutions need",
                 "use more --microbatches, or a smaller batch"};
  return check(status, "cudaMalloc");
}

Status Convolutions::run(const rt::Instruction &instruction, char *arena) {
  return methods.at(&instruction).run(callOf(&instruction), arena, workspace.bytes());
}

} // namespace kerf::cuda
