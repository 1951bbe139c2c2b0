#include "Resources.h"

#include "kerf/Runtime/CPU.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <thread>

#include <sched.h>

namespace kerf::rt {
namespace {

constexpr int64_t maxThreads = 4096;
constexpr double unlimited = std::numeric_limits<double>::infinity();

int64_t usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::thread::hardware_concurrency();
}

std::optional<double> memoryFigure(const std::string &root, std::string_view label) {
  std::ifstream figures(root + "/proc/meminfo");
  for (std::string word; figures >> word;)
    if (double kibibytes = 0; word == label && figures >> kibibytes)
      return kibibytes * 1024;
  return std::nullopt;
}

/// A limit binds every group below it. A container may see only the top of its own path.
double leastLimit(const std::string &mount, std::string group, const char *file) {
  double least = unlimited;
  while (true) {
    if (double limit = 0; std::ifstream(mount + group + "/" + file) >> limit)
      least = std::min(least, limit);
    size_t slash = group.rfind('/');
    if (slash == std::string::npos)
      return least;
    group.resize(slash);
  }
}

double controlGroupLimit(const std::string &root) {
  constexpr std::string_view version2 = "0::", version1 = ":memory:";
  std::string mount = root + "/sys/fs/cgroup";
  double least = unlimited;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(version2))
      least = std::min(least, leastLimit(mount, line.substr(version2.size()), "memory.max"));
    else if (size_t at = line.find(version1); at != std::string::npos)
      least = std::min(least, leastLimit(mount + "/memory", line.substr(at + version1.size()),
                                         "memory.limit_in_bytes"));
  }
  return least;
}

} // namespace

int64_t threadsPerRank(int64_t ranksOnHost, int64_t requested) {
  return requested > 0 ? requested : std::max<int64_t>(usableCores() / ranksOnHost, 1);
}

double usableMemory(const std::string &root) {
  return std::min(memoryFigure(root, "MemAvailable:").value_or(unlimited),
                  controlGroupLimit(root)) +
         memoryFigure(root, "SwapFree:").value_or(0);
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
