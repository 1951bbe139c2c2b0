#include "Bell.h"
#include "Blas.h"
#include "Communicator.h"
#include "LibraryCalls.h"
#include "MpiTransport.h"
#include "RankThreads.h"
#include "Resources.h"
#include "kerf/Runtime/CPU.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include <sys/mman.h>

namespace kerf::rt {
namespace {

/// A kernel's point, with its loads and stores, counts as this many operations.
constexpr double operationsPerPoint = 32;

/// Several ranges for each worker, so that one that starts late does not hold up the rest.
constexpr int64_t rangesPerWorker = 8;

class CpuDevice final : public Device {
public:
  CpuDevice(const Program &program, std::span<const CpuKernel> kernels, Transport &communicator,
            int64_t rank, int64_t threads)
      : program(program.partOf(rank)), kernels(kernels), communicator(communicator), rank(rank),
        threads(threads) {}
  ~CpuDevice() override {
    if (ownsArena)
      munmap(arena, mappedBytes());
  }

  /// In place of `allocateArena`.
  void useArena(char *given) { communicator.attach(rank, arena = given); }

  Status allocateArena(int64_t bytes) override {
    arenaBytes = bytes;
    void *address =
        mmap(nullptr, mappedBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED)
      return Error{"cannot allocate the " + formatBytes(bytes) + " arena of rank " +
                       std::to_string(rank),
                   "use a smaller batch, or raise the memory limit of this process"};
    madvise(address, mappedBytes(), MADV_HUGEPAGE);
    useArena(static_cast<char *>(address));
    ownsArena = true;
    return touchArena();
  }

  char *hostArena() override { return arena; }
  Status upload(int64_t offset, const void *source, int64_t bytes) override {
    std::memcpy(arena + offset, source, bytes);
    return {};
  }
  Status download(int64_t offset, void *destination, int64_t bytes) override {
    std::memcpy(destination, arena + offset, bytes);
    return {};
  }

  Status beginSteps() override {
    KERF_TRY(workers.start(threads));
    return barrier();
  }
  Status barrier() override { return communicator.barrier(rank); }
  Result<uint8_t> largestOverRanks(uint8_t value) override {
    return communicator.largestOverRanks(rank, value);
  }

  Status runStep() override {
    for (const Instruction &instruction : program.stepOf(entry)) {
      KERF_TRY(communicator.poll());
      KERF_TRY(std::visit([&](const auto &op) { return run(op); }, instruction.operation));
    }
    return communicator.waitForAll(rank, workers);
  }

  Status runTimedStep(std::vector<Span> &spans) override {
    const auto now = [start = std::chrono::steady_clock::now()] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    // When such a collective ends is not known, but only that it has by the end of its wait.
    std::map<int64_t, size_t> inFlight;
    spans.reserve(program.step.size());
    for (const Instruction &instruction : program.stepOf(entry)) {
      KERF_TRY(communicator.poll());
      const double start = now();
      KERF_TRY(std::visit([&](const auto &op) { return run(op); }, instruction.operation));
      Span &span = spans.emplace_back(Span{start, now()});
      if (const auto *collective = std::get_if<Collective>(&instruction.operation)) {
        span.blocked = span.end - span.start;
        if (!communicator.endsAtOnce(*collective))
          inFlight[collective->id] = spans.size() - 1;
      } else if (const auto *wait = std::get_if<Wait>(&instruction.operation)) {
        if (auto started = inFlight.extract(wait->id))
          spans[started.mapped()].end = span.end;
      }
    }
    return communicator.waitForAll(rank, workers);
  }

  double bytesSent() const override { return communicator.bytesSent(rank); }
  int64_t peakBytes() const override { return arenaBytes; }

private:
  size_t mappedBytes() const { return std::max<int64_t>(arenaBytes, 1); }

  /// The system clears a page when it is first written. Loading the weights would leave all of
  /// that to one thread.
  Status touchArena() {
    constexpr int64_t page = 4096, bytesPerTask = 4 << 20;
    if (threads == 1 || arenaBytes <= bytesPerTask)
      return {};
    KERF_TRY(workers.start(threads));
    return workers.forEach(ceilDiv(arenaBytes, bytesPerTask), threads,
                           [&](int64_t task, Scratch &) {
                             const int64_t end = std::min((task + 1) * bytesPerTask, arenaBytes);
                             for (int64_t at = task * bytesPerTask; at < end; at += page)
                               arena[at] = 0;
                             return Status();
                           });
  }

  Status run(const Launch &launch) {
    buffers.clear();
    for (int64_t offset : launch.offsets)
      buffers.push_back(arena + offset);
    const CpuKernel &kernel = kernels[launch.kernel];
    int64_t width = workers.worthwhile(operationsPerPoint * kernel.points);
    int64_t size = ceilDiv(kernel.numTasks, width == 1 ? 1 : width * rangesPerWorker);
    return workers.forEach(ceilDiv(kernel.numTasks, size), width, [&](int64_t range, Scratch &) {
      kernel.run(buffers.data(), range * size, std::min((range + 1) * size, kernel.numTasks));
      return Status();
    });
  }
  Status run(const LibraryCall auto &call) { return runCall(call, arena, workers); }
  Status run(const Collective &op) { return communicator.run(rank, op, workers); }
  Status run(const Wait &wait) { return communicator.wait(rank, wait.id, workers); }

  const Program &program;
  std::span<const CpuKernel> kernels;
  Transport &communicator;
  int64_t rank, threads;
  Workers workers;
  char *arena = nullptr;
  int64_t arenaBytes = 0;
  bool ownsArena = false;
  std::vector<char *> buffers;
};

bool needsBlas(const Program &program) {
  auto callsBlas = [](const Instruction &instruction) {
    return std::holds_alternative<Matmul>(instruction.operation);
  };
  return std::ranges::any_of(program.step, callsBlas) ||
         std::ranges::any_of(program.parts, needsBlas);
}

} // namespace

Status onEachRank(const Program &program, std::span<const CpuKernel> kernels, int64_t threads,
                  std::span<char *const> arenas,
                  const std::function<Status(int64_t rank, Device &)> &body) {
  int64_t ranks = program.numRanks();
  threads = threadsPerRank(ranks, threads);
  if (needsBlas(program))
    KERF_TRY(loadBlas());

  // The devices outlive all the threads, because peers may still read a failed rank's arena.
  Communicator communicator(ranks);
  std::deque<CpuDevice> devices;
  for (int64_t rank = 0; rank < ranks; ++rank)
    devices.emplace_back(program, kernels, communicator, rank, threads);
  for (int64_t rank = 0; rank < std::ssize(arenas); ++rank)
    devices[rank].useArena(arenas[rank]);

  auto runRank = [&](int64_t rank) {
    if (Status status = body(rank, devices[rank]); !status.ok())
      communicator.abort(status.error());
  };
  std::vector<std::thread> others;
  for (int64_t rank = 1; rank < ranks && communicator.status().ok(); ++rank)
    if (Status started = startThread(others, [&, rank] { runRank(rank); }); !started.ok())
      communicator.abort(started.error());
  if (communicator.status().ok())
    runRank(0);
  for (std::thread &thread : others)
    thread.join();
  return communicator.status();
}

Result<std::unique_ptr<Device>> makeCpuDevice(const Program &program,
                                              std::span<const CpuKernel> kernels,
                                              Transport &transport, int64_t rank, int64_t threads) {
  if (needsBlas(program))
    KERF_TRY(loadBlas());
  return std::make_unique<CpuDevice>(program, kernels, transport, rank, threads);
}

Result<Measured> runOnThreads(const Program &program, std::span<const CpuKernel> kernels, Run &run,
                              int64_t threads) {
  KERF_TRY(checkResources(program, threads));
  std::vector<Measured> measured(program.numRanks());
  Status status =
      onEachRank(program, kernels, threads, {}, [&](int64_t rank, Device &device) -> Status {
        KERF_LET(own, run.execute(rank, device));
        measured[rank] = std::move(own);
        return {};
      });
  if (status.ok())
    status = run.commit();
  return run.conclude(status.ok() ? Result<Measured>(largestOf(measured)) : status.error());
}

Result<Measured> runUnderMpi(const Program &program, std::span<const CpuKernel> kernels, Run &run,
                             const RunRequest &request) {
  if (needsBlas(program))
    KERF_TRY(loadBlas());
  KERF_LET(mpi, loadMpi());
  MpiTransport transport(*mpi, program, *request.launched, request.timeoutSeconds);
  KERF_LET(ranksOnHost, transport.connect());
  KERF_TRY(checkHost(program, ranksOnHost, request.threads));

  const int64_t threads = threadsPerRank(ranksOnHost, request.threads);
  CoreClaim otherRanks;
  otherRanks.set((ranksOnHost - 1) * threads);
  CpuDevice device(program, kernels, transport, transport.rank(), threads);
  const Result<Measured> own = run.execute(transport.rank(), device);
  KERF_LET(measured, run.conclude(own.ok() ? transport.finish(run, *own) : own));
  KERF_TRY(transport.disconnect());
  return std::move(measured);
}

} // namespace kerf::rt
