// What the /proc and /sys of a host say about its memory.

#ifndef KERF_RUNTIME_HOSTMEMORY_H
#define KERF_RUNTIME_HOSTMEMORY_H

#include <string>

namespace kerf::rt {

/// In bytes. A limit that is unknown is infinite.
struct HostMemory {
  /// `root` is put before each path.
  static HostMemory read(const std::string &root = "");

  double available, freeSwap;
  double groupLimit; ///< The least of this process's control groups.
  /// What can still be filled without swapping, besides what those groups already hold.
  double spare;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_HOSTMEMORY_H
