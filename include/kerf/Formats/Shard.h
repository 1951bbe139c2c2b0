// Which ranks form a group, and which part of a tensor each one holds.

#ifndef KERF_FORMATS_SHARD_H
#define KERF_FORMATS_SHARD_H

#include "kerf/Formats/Binding.h"
#include "kerf/Formats/TensorFile.h"

#include <functional>

namespace kerf::rt {

/// Where `rank` comes in its group.
int64_t groupPosition(const RankAxes &axes, int64_t rank);
/// The rank at `position` in the group of `rank`.
int64_t groupMember(const RankAxes &axes, int64_t rank, int64_t position);

/// One rank's part of one dimension: `count` real indices from `first` on, padded to `padded`.
struct Block {
  int64_t first, count, padded;
};
Block blockOf(const BoundDim &dim, int64_t rank);

/// All of a tensor, as the output of a program for one rank.
Binding wholeOutput(const std::string &name, DType dtype, const std::vector<int64_t> &shape);

/// The size of the buffer, padding included. It is the same on every rank.
int64_t bufferBytes(const Binding &binding);

/// Whether `rank` has the buffer at all.
bool holds(const Binding &binding, int64_t rank);

/// Whether `rank` is the first of the ranks that hold the same elements.
bool isFirstReplica(const Binding &binding, int64_t rank);

/// The box in the whole tensor that holds `rank`'s share.
Bounds boundsOf(const Binding &binding, int64_t rank);

/// `count` elements that are adjacent in the buffer, and `stride` apart in the whole tensor.
struct ShardRun {
  int64_t inBuffer, inTensor, stride, count;
};

/// Visits the real elements of `rank`'s share in buffer order, in runs that are as long as
/// possible. `strides` are the whole tensor's. Stops at the first error.
Status forEachRun(const Binding &binding, int64_t rank, const std::vector<int64_t> &strides,
                  const std::function<Status(const ShardRun &)> &visit);

/// Fills `buffer` with `rank`'s share of `tensor`, converted, and its padding with zeros. Reads
/// no other element. `tensor` has the binding's shape and a convertible type.
Status readShard(const Binding &binding, int64_t rank, const StoredTensor &tensor, char *buffer);

/// Memory that costs nothing until it is touched.
Result<std::unique_ptr<char[]>> allocateStaging(const Binding &binding, int64_t bytes);

} // namespace kerf::rt

#endif // KERF_FORMATS_SHARD_H
