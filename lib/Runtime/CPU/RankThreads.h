// A thread and a device for each rank, for the length of one call.

#ifndef KERF_LIB_RUNTIME_CPU_RANKTHREADS_H
#define KERF_LIB_RUNTIME_CPU_RANKTHREADS_H

#include "Transport.h"
#include "kerf/Runtime/CPU.h"

#include <functional>

namespace kerf::rt {

/// Calls `body` on every rank at once. When it fails on one, the others stop. With `arenas`, one
/// for each rank, the devices use those in place of allocating their own.
Status onEachRank(const Program &program, std::span<const CpuKernel> kernels, int64_t threads,
                  std::span<char *const> arenas,
                  const std::function<Status(int64_t rank, Device &)> &body);

/// The device of a process that is one rank. `threads` is not 0.
Result<std::unique_ptr<Device>> makeCpuDevice(const Program &program,
                                              std::span<const CpuKernel> kernels,
                                              Transport &transport, int64_t rank, int64_t threads);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_RANKTHREADS_H
