#include "HostMemory.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string_view>

namespace kerf::rt {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

std::optional<double> figureIn(const std::string &path, std::string_view label) {
  std::ifstream figures(path);
  for (std::string word; figures >> word;)
    if (double figure = 0; word == label && figures >> figure)
      return figure;
  return std::nullopt;
}

/// The names in one version of control groups. The page cache gives way, and so is not counted.
struct GroupNames {
  const char *limit, *anonymous, *shared;
};

/// A limit binds every group below it. A container may see only the top of its own path.
void applyLimits(HostMemory &memory, const std::string &mount, std::string group,
                 const GroupNames &names) {
  while (true) {
    const std::string folder = mount + group + "/", stat = folder + "memory.stat";
    if (double limit = 0; std::ifstream(folder + names.limit) >> limit) {
      memory.groupLimit = std::min(memory.groupLimit, limit);
      memory.spare = std::min(memory.spare, limit - figureIn(stat, names.anonymous).value_or(0) -
                                                figureIn(stat, names.shared).value_or(0));
    }
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos)
      return;
    group.resize(slash);
  }
}

} // namespace

HostMemory HostMemory::read(const std::string &root) {
  const std::string figures = root + "/proc/meminfo", mount = root + "/sys/fs/cgroup";
  const double available = 1024 * figureIn(figures, "MemAvailable:").value_or(unlimited);
  HostMemory memory{available, 1024 * figureIn(figures, "SwapFree:").value_or(0), unlimited,
                    available};
  constexpr std::string_view version2 = "0::", version1 = ":memory:";
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(version2))
      applyLimits(memory, mount, line.substr(version2.size()), {"memory.max", "anon", "shmem"});
    else if (const size_t at = line.find(version1); at != std::string::npos)
      applyLimits(memory, mount + "/memory", line.substr(at + version1.size()),
                  {"memory.limit_in_bytes", "total_rss", "total_shmem"});
  }
  return memory;
}

} // namespace kerf::rt
