// A process for each rank, and memory that they share.

#ifndef KERF_RUNTIME_CUDA_LAUNCH_RANKPROCESSES_H
#define KERF_RUNTIME_CUDA_LAUNCH_RANKPROCESSES_H

#include "kerf/Support/Result.h"

#include <cstdint>
#include <functional>
#include <memory>

namespace kerf::cuda {

/// Zeroed bytes that stay shared with the children that are forked later.
Result<std::shared_ptr<void>> mapSharedMemory(size_t bytes);

/// Runs `body(rank)` in this process, and turns an exception into an error.
Status attemptRank(const std::function<Status(int64_t rank)> &body, int64_t rank);

/// Runs `body(rank)` in `count` forked children. When one fails or dies, the others are killed, and
/// the result is its error. After a death they first get SIGTERM, and the error adds where one of
/// them stopped. The children also die with this process.
///
/// A child ends as soon as `body` returns, and destroys nothing that was declared outside it. CUDA
/// does not survive a fork, so this process must not have used it.
Status runRankProcesses(int64_t count, const std::function<Status(int64_t rank)> &body);

/// In such a child: hands `error` to the parent, for a child that exits while `body` is blocked.
void reportToParent(const Error &error);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LAUNCH_RANKPROCESSES_H
