// The ranks of an instance on the CPU.

#ifndef KERF_RUNTIME_CPURANKS_H
#define KERF_RUNTIME_CPURANKS_H

#include "kerf/Runtime/CPU.h"
#include "kerf/Runtime/InstanceHandle.h"

namespace kerf::rt {

/// What an instance keeps alive.
struct CpuCode {
  std::shared_ptr<const Program> program; ///< Unrolled.
  std::vector<CpuKernel> kernels;
  std::shared_ptr<void> functions;
};

/// Has a thread for each rank, or is one rank of the placement's MPI communicator.
Result<InstanceHandle> createOnCpu(CpuCode code, const KerfPlacement &placement);

/// In the arenas of a `ResidentRanks` that has adopted the program, and must outlive the result.
InstanceHandle createInArenas(CpuCode code, std::vector<char *> arenas, int64_t threads);

} // namespace kerf::rt

#endif // KERF_RUNTIME_CPURANKS_H
