// Runs a program on the CPU, with a thread for each rank or, under mpirun, a process.

#ifndef KERF_RUNTIME_CPU_H
#define KERF_RUNTIME_CPU_H

#include "kerf/Runtime/Device.h"

namespace kerf::rt {

/// A compiled kernel. Its work is cut into tasks, which may run in any order and at once.
struct CpuKernel {
  void (*run)(char *const *buffers, int64_t firstTask, int64_t endTask);
  int64_t numTasks;
  int64_t points; ///< Of the whole iteration space: whether waking a worker pays.
};

/// Refuses a program whose threads or arenas this machine cannot hold. `runOnThreads` checks this
/// too; call it first to refuse before the output file claims its space.
Status checkResources(const Program &program, int64_t threads);

/// The same for a machine that runs `ranks` of the program's ranks.
Status checkHost(const Program &program, int64_t ranks, int64_t threads);

/// Executes `run` on every rank and commits its outputs. `kernels` follow Program::kernels.
/// `threads` is per rank; 0 shares the cores out. When a rank fails, the others stop.
Result<Measured> runOnThreads(const Program &program, std::span<const CpuKernel> kernels, Run &run,
                              int64_t threads);

/// The same for the one rank that `request.launched` names. It starts MPI, so a process calls it
/// once.
Result<Measured> runUnderMpi(const Program &program, std::span<const CpuKernel> kernels, Run &run,
                             const RunRequest &request);

/// The bytes that this process can still fill without being killed, by the /proc and /sys under
/// `root`: free memory and swap, within the limits of its control groups. Infinite if unknown.
double usableMemory(const std::string &root = "");

} // namespace kerf::rt

#endif // KERF_RUNTIME_CPU_H
