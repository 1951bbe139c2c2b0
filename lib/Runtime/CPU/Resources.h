// The cores and the memory that a run can count on.

#ifndef KERF_LIB_RUNTIME_CPU_RESOURCES_H
#define KERF_LIB_RUNTIME_CPU_RESOURCES_H

#include "kerf/Runtime/CPU.h"

namespace kerf::rt {

/// `requested`, or if that is 0 an equal share of the cores.
int64_t threadsPerRank(int64_t ranksOnHost, int64_t requested);

/// The bytes that this process can still fill without being killed, by the /proc and /sys under
/// `root`: free memory and swap, within the limits of its control groups. Infinite if unknown.
double usableMemory(const std::string &root = "");

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_RESOURCES_H
