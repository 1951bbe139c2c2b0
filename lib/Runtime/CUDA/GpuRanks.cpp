#include "GpuRanks.h"

#include "Kernels/ShareKernel.h"

#include "kerf/Formats/Shard.h"

#include <algorithm>
#include <thread>

namespace kerf::cuda {
namespace {

/// A scope in which the thread uses that GPU. It has been counted, so it exists.
class UsingGpu {
public:
  explicit UsingGpu(int ordinal) : former(ordinal) {
    (void)cudaGetDevice(&former);
    (void)cudaSetDevice(ordinal);
  }
  UsingGpu(const UsingGpu &) = delete;
  ~UsingGpu() { (void)cudaSetDevice(former); }

private:
  int former;
};

/// Queues the copy of `rank`'s real elements between `buffer` and `whole`.
Status copyShare(const rt::Binding &binding, int64_t rank, char *buffer, char *whole,
                 bool isToBuffer, cudaStream_t stream) {
  const std::vector<int64_t> strides = rt::rowMajorStrides(binding.shape);
  const int64_t width = rt::byteWidth(binding.dtype);
  for (size_t d = 0; d < strides.size(); ++d)
    whole += binding.start[d] * strides[d] * width;
  StridedCopy copy = {.count = 1};
  int64_t inBuffer = 1;
  for (size_t d = binding.dims.size(); d-- > 0;) {
    const rt::BoundDim &dim = binding.dims[d];
    const rt::Block block = rt::blockOf(dim, rank + binding.rankShift);
    if (block.count == 0)
      return {};
    const int64_t inWhole = dim.size == 1 ? 0 : dim.step * strides[dim.sourceDim];
    whole += block.first * inWhole * width;
    if (block.count > 1 && copy.numDims == StridedCopy::mostDims)
      return Error{"the " + describe(binding) + " has too many dimensions for a device buffer",
                   "give it in host memory"};
    if (block.count > 1)
      copy.dims[copy.numDims++] = {block.count, isToBuffer ? inWhole : inBuffer,
                                   isToBuffer ? inBuffer : inWhole};
    copy.count *= block.count;
    inBuffer *= block.padded;
  }
  copy.from = isToBuffer ? whole : buffer;
  copy.to = isToBuffer ? buffer : whole;
  KERF_CHECK(launchCopy(copy, width, stream));
  return {};
}

} // namespace

GpuRanks::GpuRanks(std::shared_ptr<const rt::Program> described, const KerfProgram &compiled,
                   Gpu::Placement place, int64_t numRanks, int64_t steps, bool tf32)
    : program(std::move(described)), home(place.ordinal) {
  first = place.rank;
  count = numRanks;
  for (; place.rank < first + count; ++place.rank, ++place.ordinal)
    gpus.push_back(std::make_unique<Gpu>(*program, compiled.kernels, place, steps,
                                         std::span(compiled.batches, compiled.numBatches), tf32));
}

GpuRanks::~GpuRanks() {
  // Destroying a communicator may wait for its peers.
  inParallel([&](size_t index) {
    gpus[index].reset();
    if (index == 0)
      staging.reset();
  });
}

void GpuRanks::limitWaits(double seconds) {
  patience.timeoutSeconds = seconds;
  patience.hasAllRanks = count == program->numRanks();
  for (const std::unique_ptr<Gpu> &gpu : gpus)
    gpu->links().patience = &patience;
}

Status GpuRanks::borrow(ncclComm_t communicator) {
  const UsingGpu scope(home);
  return front().links().borrow(communicator);
}

void GpuRanks::inParallel(const std::function<void(size_t)> &body) {
  std::vector<std::jthread> others;
  for (size_t index = 1; index < gpus.size(); ++index)
    others.emplace_back([&, index] {
      (void)cudaSetDevice(home + int(index));
      body(index);
    });
  const UsingGpu scope(home);
  body(0);
}

Status GpuRanks::giveUp(const Error &cause) {
  fault = Error{"an earlier call left the GPUs unusable: " + cause.message,
                "destroy the instance, and create another"};
  return cause;
}

Status GpuRanks::each(const Body &body) {
  KERF_TRY(fault);
  Status outcome;
  inParallel([&](size_t index) {
    Gpu &gpu = *gpus[index];
    Status status = body(first + int64_t(index), gpu);
    // The caller's stream may touch the arena next.
    if (status.ok())
      status = gpu.finishWork();
    if (status.ok())
      return;
    if (!patience.hasLostARank.exchange(true))
      outcome = status;
    gpu.abandon();
  });
  if (outcome.ok())
    return {};
  inParallel([&](size_t index) { gpus[index]->abandon(); });
  return giveUp(outcome.error());
}

Status GpuRanks::atHome(const std::function<Status(cudaStream_t)> &work) {
  KERF_TRY(fault);
  const UsingGpu scope(home);
  KERF_TRY(work(static_cast<cudaStream_t>(stream)));
  KERF_CHECK(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
  return {};
}

Result<char *> GpuRanks::stage(int64_t bytes) {
  if (bytes > stagingBytes) {
    stagingBytes = 0;
    KERF_CHECK(cudaMalloc(staging.emplace().out(), bytes));
    stagingBytes = bytes;
  }
  return staging->bytes();
}

Status GpuRanks::checkDeviceBuffer(const KerfBuffer &buffer, const std::string &subject) {
  const UsingGpu scope(home);
  cudaPointerAttributes memory = {};
  KERF_CHECK(cudaPointerGetAttributes(&memory, buffer.data));
  if (memory.type == cudaMemoryTypeManaged ||
      (memory.type == cudaMemoryTypeDevice && memory.device == home))
    return {};
  return Error{"the buffer of " + subject + " is not in the memory of GPU " + std::to_string(home),
               memory.type == cudaMemoryTypeDevice ? "move it to that GPU, the instance's first"
                                                   : "for host memory, set isOnDevice to 0"};
}

// A kernel may not be able to reach another GPU's memory, so a share travels through home.
Status GpuRanks::scatter(const rt::Binding &binding, int64_t rank, const void *whole) {
  const int away = int(rank - first);
  const int64_t bytes = rt::bufferBytes(binding);
  return atHome([&](cudaStream_t on) -> Status {
    char *buffer = gpus[away]->at(binding.offset);
    KERF_LET(share, away ? stage(bytes) : buffer);
    KERF_CHECK(cudaMemsetAsync(share, 0, bytes, on));
    KERF_TRY(copyShare(binding, rank, share, static_cast<char *>(const_cast<void *>(whole)),
                       /*isToBuffer=*/true, on));
    if (away)
      KERF_CHECK(cudaMemcpyPeerAsync(buffer, home + away, share, home, bytes, on));
    return {};
  });
}

Status GpuRanks::gather(const rt::Binding &binding, int64_t rank, void *whole) {
  const int away = int(rank - first);
  const int64_t bytes = rt::bufferBytes(binding);
  return atHome([&](cudaStream_t on) -> Status {
    char *buffer = gpus[away]->at(binding.offset);
    KERF_LET(share, away ? stage(bytes) : buffer);
    if (away)
      KERF_CHECK(cudaMemcpyPeerAsync(share, home, buffer, home + away, bytes, on));
    return copyShare(binding, rank, share, static_cast<char *>(whole), /*isToBuffer=*/false, on);
  });
}

Status GpuRanks::clear(const KerfBuffer &buffer) {
  return atHome([&](cudaStream_t on) {
    return check(cudaMemsetAsync(buffer.data, 0, buffer.bytes, on), "cudaMemsetAsync");
  });
}

/// Where all but one byte is zero, the largest is that one. Every process takes the same pieces,
/// wherever its buffer lies.
Status GpuRanks::merge(const KerfBuffer &buffer) {
  constexpr size_t pieceBytes = 32 << 20;
  return each([&](int64_t, rt::Device &) -> Status {
    Stream on;
    KERF_CHECK(cudaStreamCreateWithFlags(on.out(), cudaStreamNonBlocking));
    for (size_t at = 0; at < buffer.bytes; at += pieceBytes) {
      const size_t bytes = std::min(pieceBytes, buffer.bytes - at);
      char *given = static_cast<char *>(buffer.data) + at;
      KERF_LET(piece, buffer.isOnDevice ? given : stage(bytes));
      if (piece != given)
        KERF_CHECK(cudaMemcpyAsync(piece, given, bytes, cudaMemcpyHostToDevice, on));
      KERF_TRY(front().links().takeLargest(piece, bytes, on));
      if (piece != given)
        KERF_CHECK(cudaMemcpyAsync(given, piece, bytes, cudaMemcpyDeviceToHost, on));
      KERF_CHECK(cudaStreamSynchronize(on));
    }
    return {};
  });
}

} // namespace kerf::cuda
