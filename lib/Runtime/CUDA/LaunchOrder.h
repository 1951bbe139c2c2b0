// Kernels of two communicators can deadlock unless every GPU starts them in the same order. NCCL
// sees to that from 2.26 on, if it is asked to.

#ifndef KERF_RUNTIME_CUDA_LAUNCHORDER_H
#define KERF_RUNTIME_CUDA_LAUNCHORDER_H

#include "kerf/Support/Result.h"

#include <cstddef>

namespace kerf::cuda {

/// Asks, unless the user has chosen. Call it before NCCL reads its environment.
void orderLaunches();

/// For a graph with work on that many communicators: warns if the order is kept by running one
/// collective at a time, which the plan's estimates do not expect.
Status warnOfSerialGraph(size_t communicators);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LAUNCHORDER_H
