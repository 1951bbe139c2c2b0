// The cores and the memory that a run can count on.

#ifndef KERF_LIB_RUNTIME_CPU_RESOURCES_H
#define KERF_LIB_RUNTIME_CPU_RESOURCES_H

#include "kerf/Runtime/CPU.h"

namespace kerf::rt {

/// `requested`, or if that is 0 an equal share of the cores.
int64_t threadsPerRank(int64_t ranksOnHost, int64_t requested);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_RESOURCES_H
