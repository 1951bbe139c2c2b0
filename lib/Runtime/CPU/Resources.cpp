#include "Resources.h"

#include "../HostMemory.h"
#include "kerf/Runtime/CPU.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <thread>

#include <sched.h>

namespace kerf::rt {
namespace {

constexpr int64_t maxThreads = 4096;

int64_t usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::thread::hardware_concurrency();
}

} // namespace

int64_t threadsPerRank(int64_t ranksOnHost, int64_t requested) {
  return requested > 0 ? requested : std::max<int64_t>(usableCores() / ranksOnHost, 1);
}

double usableMemory(const std::string &root) {
  const HostMemory memory = HostMemory::read(root);
  return std::min(memory.available, memory.groupLimit) + memory.freeSwap;
}

Status checkResources(const Program &program, int64_t threads) {
  KERF_TRY(verify(program));
  return checkHost(program, program.numRanks(), threads);
}

Status checkHost(const Program &program, int64_t ranks, int64_t threads) {
  threads = threadsPerRank(ranks, threads);
  if (threads > maxThreads / ranks)
    return Error{"the run needs " + std::to_string(ranks) + " x " + std::to_string(threads) +
                     " threads, and the CPU target starts at most " + std::to_string(maxThreads),
                 "use a smaller mesh or fewer --threads; 'kerf plan' takes a mesh of any size"};
  // The system would grant the mappings, and kill the process once they were used.
  double needed = static_cast<double>(program.arenaBytes) * ranks;
  if (double usable = usableMemory(); needed > usable)
    return Error{"the run needs " + formatBytes(needed) + " of memory (" + std::to_string(ranks) +
                     " x " + formatBytes(program.arenaBytes) + "), but this machine has " +
                     formatBytes(usable) + " available",
                 "all ranks share this machine: use a smaller batch, or fewer replicas"};
  return {};
}

} // namespace kerf::rt
