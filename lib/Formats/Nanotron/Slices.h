// What a shard in Nanotron's layout says of itself. This one is rank 1 of 2 of a fused weight, and
// has the second half of each of two chunks:
//
//   version                      1.2
//   unsharded_shape              (8, 5)
//   local_global_slices_pairs    0,2,None|None,None,None#2,4,None|None,None,None;
//                                2,4,None|None,None,None#6,8,None|None,None,None
//
// Pairs are joined by ';'. Each is LOCAL#GLOBAL, with a Python slice for each dimension.

#ifndef KERF_FORMATS_NANOTRON_SLICES_H
#define KERF_FORMATS_NANOTRON_SLICES_H

#include "kerf/Formats/TensorFile.h"

#include <span>

namespace kerf::rt::nanotron {

/// The one tensor of a weight's file.
constexpr const char *dataName = "data";
/// Nanotron refuses a version above its own, and the shards have not changed since this one.
constexpr const char *writtenVersion = "1.2";
constexpr size_t maxDims = 32;

struct Slice {
  int64_t first, count, step = 1;
  bool operator==(const Slice &) const = default;
};
using Box = std::vector<Slice>;

/// The two have the same counts.
struct SlicePair {
  Box local, global;
};

struct ShardMap {
  /// Of a file that holds all of a weight.
  static ShardMap whole(const std::vector<int64_t> &shape);
  /// Every slice of the result lies within its tensor, and none is empty. Together they have no
  /// more elements than the shard. An error's message goes on from "the shard X ".
  static Result<ShardMap> parse(const std::map<std::string, std::string> &metadata,
                                const std::vector<int64_t> &localShape);
  std::map<std::string, std::string> metadata() const;

  std::vector<int64_t> localShape, wholeShape;
  std::vector<SlicePair> pairs;
};

/// An error's message goes on from the name of the file.
Status checkVersion(std::string_view version);

/// Decimal digits and nothing else, below 2^62.
std::optional<int64_t> parseCount(std::string_view text);

int64_t numElements(const Box &box);
Bounds boundsOf(const Box &box);

/// Two of `shards`, or one twice, that hold the same element. All have one `wholeShape`. At worst
/// this takes memory for each of its elements, so files of that size must be known to exist.
std::optional<std::pair<size_t, size_t>> findOverlap(std::span<const ShardMap *const> shards);

/// Copies a box of one dense tensor to a box of another, whose elements are `width` bytes.
void copyBox(const char *from, const std::vector<int64_t> &fromShape, const Box &fromBox, char *to,
             const std::vector<int64_t> &toShape, const Box &toBox, int64_t width);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_SLICES_H
