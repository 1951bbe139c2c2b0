// How the points of a kernel are dealt out to threads.

#ifndef KERF_TARGET_CUDA_THREADMAPPING_H
#define KERF_TARGET_CUDA_THREADMAPPING_H

#include "kerf/Dialect/KernelAnalysis.h"

namespace kerf::cuda {

/// A thread takes `width` adjacent points of the last dimension at a time: a run. In a kernel with
/// no reduction or scan, each thread has one run. In the others, `lanes` threads share a row, and
/// lane l takes its runs l, l + lanes, and so on, one on each of `trips` trips.
///
/// A norm over 1024 rows of 768 floats has 192 runs of 4 to a row: 64 lanes make 3 trips.
struct ThreadMapping {
  /// The teams are those of RowTeam.cuh.
  enum class Team { None, Adjacent, Interleaved };

  ThreadMapping(exec::KernelOp kernel, const exec::KernelAnalysis &analysis);

  /// The same for blocks of `size` threads, which is a whole number of teams, or of warps if there
  /// are none. Each row is summed in the same order as before.
  ThreadMapping inBlocksOf(int64_t size) const;

  int64_t threads() const { return lanes * rowsPerBlock; }
  /// Whether the blocks are large, and so few that each may have a multiprocessor to itself.
  bool isSparse() const;
  int64_t trips() const { return llvm::divideCeilSigned(runs, lanes); }

  Team team = Team::None;
  unsigned firstRowDim = 0; ///< Without a team, the whole space counts as one row.
  int64_t width = 1;
  int64_t tail = 0; ///< The points of a shorter run that ends the last dimension, if there is one.
  int64_t rows = 1;
  int64_t runs = 1; ///< In a row.
  int64_t lanes = 1;
  int64_t rowsPerBlock = 1;
  int64_t blocks = 1;
  int64_t sharedBytes = 0;
  int64_t tripsInFlight = 4; ///< How far a long sweep is unrolled.
  bool needs64Bits = false;  ///< For its index arithmetic.
};

/// What a __global__ function starts with. Left to itself, ptxas saves registers to fit more
/// blocks, and then keeps fewer loads in flight.
std::string qualifiers(int64_t threads, bool isSparse);

/// What a load and a store have in common.
struct Access {
  static std::optional<Access> of(Operation *op);

  Value buffer;
  ArrayRef<int64_t> strides;
  int64_t offset;
  Value shift, condition; ///< Either may be null.
};

/// The bytes that an element takes in memory.
int64_t byteWidth(Type type);

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_THREADMAPPING_H
