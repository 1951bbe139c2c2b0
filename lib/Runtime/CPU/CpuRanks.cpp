#include "kerf/Runtime/CpuRanks.h"

#include "Bell.h"
#include "MpiTransport.h"
#include "RankThreads.h"
#include "Resources.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cmath>

#include <sys/mman.h>

namespace kerf::rt {
namespace {

/// The arenas last, and the threads and the devices are those of one call.
class ThreadRanks final : public Ranks {
public:
  ThreadRanks(CpuCode code, std::vector<char *> arenas, int64_t threads)
      : code(std::move(code)), arenas(std::move(arenas)), threads(threads) {
    count = this->code.program->numRanks();
  }

  Status allocate() {
    for (int64_t rank = 0; rank < count; ++rank) {
      const size_t bytes = std::max<int64_t>(code.program->partOf(rank).arenaBytes, 1);
      void *address =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (address == MAP_FAILED)
        return Error{"cannot allocate " + formatBytes(bytes) + " for rank " + std::to_string(rank),
                     "use a smaller batch, or raise the memory limit of this process"};
      madvise(address, bytes, MADV_HUGEPAGE);
      mappings.emplace_back(address, [bytes](void *start) { munmap(start, bytes); });
      arenas.push_back(static_cast<char *>(address));
    }
    return {};
  }

  Status each(const Body &body) override {
    return onEachRank(*code.program, code.kernels, threads, arenas,
                      [&](int64_t rank, Device &device) -> Status {
                        KERF_TRY(device.beginSteps());
                        return body(rank, device);
                      });
  }
  Status merge(const KerfBuffer &) override { return {}; }

private:
  CpuCode code;
  std::vector<char *> arenas;
  std::vector<std::shared_ptr<void>> mappings;
  int64_t threads;
};

class MpiRank final : public Ranks {
public:
  explicit MpiRank(CpuCode code) : code(std::move(code)) {}

  Status connect(const KerfPlacement &placement) {
    const Program &program = *code.program;
    KERF_LET(library, loadMpi(placement.mpi));
    mpi.reset(library, [](Mpi *own) { own->release(); });
    KERF_LET(place, mpi->initialize(1 << 30));
    if (place.ranks != program.numRanks())
      return Error{"the communicator has " + std::to_string(place.ranks) +
                       " ranks, but the program has " + std::to_string(program.numRanks()),
                   "compile it for a mesh of that size"};
    first = place.rank;
    transport.emplace(*mpi, program, LaunchedRank{.rank = place.rank, .ranks = place.ranks},
                      /*timeoutSeconds=*/INFINITY);
    KERF_TRY(transport->makeGroups());
    const Status fits = checkHost(program, place.ranksOnHost, placement.threads);
    const int64_t threads = threadsPerRank(place.ranksOnHost, placement.threads);
    otherRanks.set((place.ranksOnHost - 1) * threads);
    Result<std::unique_ptr<Device>> made =
        fits.ok() ? makeCpuDevice(program, code.kernels, *transport, first, threads) : fits.error();
    KERF_LET(hasFailed, transport->largestOverRanks(first, !made.ok()));
    KERF_TRY(made);
    if (hasFailed)
      return Error{"another rank cannot run the program", "see the error that it returned there"};
    device = std::move(*made);
    return {};
  }

  Status each(const Body &body) override {
    KERF_TRY(fault);
    return keep(body(first, *device));
  }
  Status merge(const KerfBuffer &buffer) override {
    return keep(mpi->merge(static_cast<char *>(buffer.data), buffer.bytes));
  }

private:
  Status keep(Status status) {
    if (!status.ok())
      fault = Error{"an earlier call lost the other ranks: " + status.error().message,
                    "destroy the instance, and create another"};
    return status;
  }

  CoreClaim otherRanks;
  CpuCode code;
  std::shared_ptr<Mpi> mpi;
  std::optional<MpiTransport> transport;
  std::unique_ptr<Device> device;
  Status fault;
};

} // namespace

Result<InstanceHandle> createOnCpu(CpuCode code, const KerfPlacement &placement) {
  if (placement.nccl || placement.broadcast)
    return Error{"'nccl' and 'broadcast' are for GPUs, but the program runs on the CPU",
                 "give an MPI communicator in 'mpi', or none"};
  if (placement.threads < 0)
    return Error{"the number of threads is negative", "give 0 to share the cores out"};
  const std::shared_ptr<const Program> program = code.program;
  KERF_TRY(verify(*program));
  if (placement.mpi) {
    auto rank = std::make_unique<MpiRank>(std::move(code));
    KERF_TRY(rank->connect(placement));
    auto instance = std::make_unique<Instance>(program, std::move(rank));
    KERF_TRY(instance->start());
    return makeHandle(std::move(instance));
  }
  KERF_TRY(checkHost(*program, program->numRanks(), placement.threads));
  auto ranks =
      std::make_unique<ThreadRanks>(std::move(code), std::vector<char *>(), placement.threads);
  KERF_TRY(ranks->allocate());
  return makeHandle(std::make_unique<Instance>(program, std::move(ranks)));
}

InstanceHandle createInArenas(CpuCode code, std::vector<char *> arenas, int64_t threads) {
  const std::shared_ptr<const Program> program = code.program;
  auto instance = std::make_unique<Instance>(
      program, std::make_unique<ThreadRanks>(std::move(code), std::move(arenas), threads));
  instance->takeOverArenas();
  return makeHandle(std::move(instance));
}

} // namespace kerf::rt
