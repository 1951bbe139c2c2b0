#include "Gpu.h"

#include "ExpertsProbe.h"
#include "LaunchOrder.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::cuda {

static Status naming(const rt::Instruction &instruction, Status status) {
  if (status.ok() || instruction.source.empty())
    return status;
  return Error{"in " + quote(instruction.source) + ": " + status.error().message,
               status.error().remedy};
}

std::string Gpu::name() const {
  cudaDeviceProp properties = {};
  return cudaGetDeviceProperties(&properties, placement.ordinal) == cudaSuccess ? properties.name
                                                                                : "a GPU";
}

Status Gpu::allocateArena(int64_t bytes) {
  KERF_CHECK(cudaSetDevice(placement.ordinal));
  KERF_CHECK(cudaStreamCreateWithFlags(stream.out(), cudaStreamNonBlocking));
  size_t available = 0, total = 0;
  KERF_CHECK(cudaMemGetInfo(&available, &total));
  const cudaError_t status = cudaMalloc(arena.out(), std::max<int64_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation)
    return Error{"a rank needs " + formatBytes(bytes) + " of device memory, but GPU " +
                     std::to_string(placement.ordinal) + " has " + formatBytes(available) + " free",
                 "spread the model over more ranks with --mesh, or use --precision bf16"};
  arenaBytes = bytes;
  KERF_TRY(check(status, "cudaMalloc"));

  // Now, because the arena holds nothing yet that the timing of products could overwrite.
  for (const rt::Instruction &instruction : program.step)
    if (const auto *matmul = std::get_if<rt::Matmul>(&instruction.operation))
      KERF_TRY(naming(instruction, matmuls.plan(*matmul, at(0))));
  return matmuls.choose(placement.ordinal, stream);
}

Status Gpu::upload(int64_t offset, const void *source, int64_t bytes) {
  KERF_CHECK(cudaMemcpyAsync(at(offset), source, bytes, cudaMemcpyHostToDevice, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));
  return {};
}

Status Gpu::clear(int64_t offset, int64_t bytes) {
  KERF_CHECK(cudaMemsetAsync(at(offset), 0, bytes, stream));
  return {};
}

Status Gpu::download(int64_t offset, void *destination, int64_t bytes) {
  KERF_CHECK(cudaMemcpyAsync(destination, at(offset), bytes, cudaMemcpyDeviceToHost, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));
  return {};
}

Status Gpu::beginSteps() {
  KERF_TRY(attentions.prepare(stream, collectives, placement.warns()));
  KERF_TRY(convolutions.prepare(stream, collectives, placement.warns()));
  KERF_TRY(checkExpertKernels(program.step, stream));
  KERF_TRY(batches.prepare(program.step, stream));
  KERF_TRY(matmuls.agree(collectives));
  return collectives.connect();
}

Status Gpu::finishWork() const { return stream ? collectives.await(stream) : Status(); }

void Gpu::abandon() {
  // A step that failed while it was being captured has left the stream in that state.
  if (Owned<cudaGraph_t, cudaGraphDestroy> unfinished; isCapturing)
    (void)cudaStreamEndCapture(stream, unfinished.out());
  replays.clear();
  collectives.abort();
}

Result<uint8_t> Gpu::largestOverRanks(uint8_t value) {
  auto byte = std::byte{value};
  KERF_TRY(collectives.takeLargest({&byte, 1}, "the barrier of all ranks"));
  return std::to_integer<uint8_t>(byte);
}

Status Gpu::issue(const rt::Launch &launch) {
  std::vector<void *> pointers(launch.offsets.size()), arguments(launch.offsets.size());
  for (size_t i = 0; i < pointers.size(); ++i) {
    pointers[i] = at(launch.offsets[i]);
    arguments[i] = static_cast<void *>(&pointers[i]);
  }
  const KerfKernel &kernel = kernels[launch.kernel];
  return check(static_cast<cudaError_t>(kernel.launch(arguments.data(), stream)), kernel.name);
}

Status Gpu::issue(const rt::Matmul &matmul) { return matmuls.run(matmul, at(0), stream); }

Status Gpu::issue(const rt::Collective &collective) {
  sentInStep[entry] += rt::bytesSent(collective);
  return collectives.start(collective, at(0), stream, bounds);
}

Status Gpu::issue(const rt::Wait &wait) { return collectives.wait(wait.id, stream); }

Status Gpu::issue(const rt::Instruction &instruction) {
  return std::visit(
      [&]<typename Operation>(const Operation &operation) {
        if constexpr (std::is_same_v<Operation, rt::Attention> ||
                      std::is_same_v<Operation, rt::AttentionGrad>)
          return attentions.run(instruction, at(0));
        else if constexpr (std::is_same_v<Operation, rt::Convolution>)
          return convolutions.run(instruction, at(0));
        else
          return issue(operation);
      },
      instruction.operation);
}

Status Gpu::issueStep(bool isTimed) {
  sentInStep[entry] = 0;
  if (isTimed)
    KERF_TRY(timer.begin(program, stream));
  for (std::span<const rt::Instruction> rest = program.stepOf(entry); !rest.empty();) {
    const rt::Instruction &instruction = rest.front();
    if (!isTimed && batches.has(instruction)) {
      KERF_TRY(naming(instruction, batches.run(instruction, at(0), stream)));
      rest = rest.subspan(leadingBatch(rest).size());
      continue;
    }
    rest = rest.subspan(1);
    bounds = isTimed ? timer.enter(instruction) : nullptr;
    KERF_TRY(naming(instruction, issue(instruction)));
    if (isTimed)
      KERF_TRY(timer.leave(stream));
  }
  return collectives.waitForAll(stream);
}

Status Gpu::captureStep() {
  if (placement.warns())
    KERF_TRY(warnOfSerialGraph(collectives.numGroups()));
  // The global mode would also forbid the allocations that NCCL's own threads make.
  KERF_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  isCapturing = true;
  KERF_TRY(issueStep(/*isTimed=*/false));
  isCapturing = false;
  Owned<cudaGraph_t, cudaGraphDestroy> graph;
  KERF_CHECK(cudaStreamEndCapture(stream, graph.out()));
  KERF_CHECK(cudaGraphInstantiateWithFlags(replays[entry].out(), graph,
                                           cudaGraphInstantiateFlagUseNodePriority));
  return {};
}

Status Gpu::runSteps(int64_t count) {
  for (; count > 0 && !replays[entry]; --count)
    KERF_TRY(run(nullptr));
  return count > 0 ? run(nullptr, count) : Status();
}

/// Only a graph is run more than once.
Status Gpu::run(std::vector<rt::Span> *spans, int64_t count) {
  const rt::Waiting waiting = collectives.watchStep(program.stepOf(entry));
  const auto &replay = replays[entry];
  if (replay && !spans)
    for (int64_t step = 0; step < count; ++step)
      KERF_CHECK(cudaGraphLaunch(replay, stream));
  else
    KERF_TRY(issueStep(spans));
  KERF_TRY(collectives.await(stream));
  KERF_TRY(collectives.checkHealth());
  if (spans)
    KERF_TRY(timer.read(*spans));
  sentInAll += sentInStep[entry] * double(count);
  if ((entry > 0 || --stepsLeft > 0) && !replay && !spans)
    return captureStep();
  return {};
}

} // namespace kerf::cuda
