// How a kernel's iteration space is walked on a CPU.
//
//   for each task:                      one point of `outer`, and one chunk of `inner`
//     for each index of that chunk:     the lanes run along this loop,
//       for each phase:
//         for each point of `row`:      or along the last of these
//
// A softmax over [4096, 1000] has lanes along its rows, and 4 rows in a task. A sum down the
// columns of that matrix has lanes across its rows instead, so that it too loads adjacent elements.

#ifndef KERF_LIB_TARGET_CPU_LOOPNEST_H
#define KERF_LIB_TARGET_CPU_LOOPNEST_H

#include "kerf/Dialect/KernelAnalysis.h"

namespace kerf::cpu {

/// Neighbouring dimensions that every access walks as one are one loop, which has the strides of
/// the last of them. Dimensions of size 1 have no loop.
struct Loop {
  int64_t size = 1;
  std::optional<unsigned> dim; ///< Nothing where a kernel has no dimension to give the loop.
};

struct LoopNest {
  LoopNest(exec::KernelOp kernel, const exec::KernelAnalysis &analysis);

  const Loop &laneLoop() const { return lanesAlongRow ? row.back() : inner; }
  int64_t numChunks() const { return llvm::divideCeil(inner.size, chunk); }
  int64_t numTasks() const;
  /// How many elements past those of a vector it pays to prefetch, for a load or a store. 0 if it
  /// does not pay.
  int64_t lookAhead(ArrayRef<int64_t> strides, MemRefType buffer) const;

  SmallVector<Loop> outer;
  Loop inner;
  SmallVector<Loop> row;
  bool lanesAlongRow = false;
  int64_t lanes = 1;
  int64_t chunk = 1; ///< A multiple of `lanes`, if they run along `inner`.
  /// Consecutive tasks step along the last of `outer`, and not to the next chunk, so that the cache
  /// lines that a transposing access touches in one task serve the next.
  bool tiled = false;
};

} // namespace kerf::cpu

#endif // KERF_LIB_TARGET_CPU_LOOPNEST_H
