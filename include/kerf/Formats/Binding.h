// How a named tensor is cut into the shards of a mesh. Programs and checkpoints share these terms.

#ifndef KERF_FORMATS_BINDING_H
#define KERF_FORMATS_BINDING_H

#include "kerf/Formats/DType.h"

#include <compare>
#include <string>
#include <vector>

namespace kerf::rt {

/// A mesh axis or a part of one. A rank's coordinate on it is `rank / stride % size`.
struct RankAxis {
  int64_t stride;
  int64_t size;
  auto operator<=>(const RankAxis &) const = default;
};

/// Axes, major first. As a group: the ranks that differ only on these axes, in that order.
using RankAxes = std::vector<RankAxis>;

inline int64_t groupSize(const RankAxes &axes) {
  int64_t size = 1;
  for (RankAxis axis : axes)
    size *= axis.size;
  return size;
}

/// One dimension of a bound buffer. Each of `axes` in turn cuts the block into ceil-sized pieces:
/// 97 rows over sizes 2 and 3 are blocks of 49, then 17. What falls outside a block is padding.
struct BoundDim {
  int64_t size;      ///< Over all ranks, without padding.
  int64_t sourceDim; ///< The dimension of the whole tensor that this one walks,
  int64_t step;      ///< and how far along it one index moves.
  RankAxes axes;
};

/// The last three occur only in training.
enum class Role {
  Parameter,
  Input,
  Output,
  /// "exp_avg/NAME" or "exp_avg_sq/NAME", laid out like the parameter NAME. It starts as zeros.
  State,
  /// Of the parameter of that name and laid out like it, before clipping. The step writes it.
  Gradient,
  /// A scalar that the host writes before each step; see `setting`.
  Setting,
};

/// What a parameter starts as, in a model that comes with no weights.
enum class Initial {
  None, ///< A buffer, and not a weight: only a file can give it.
  Normal,
  Ones,
  Zeros,
};

/// The ranks at one coordinate of an axis.
struct Holders {
  RankAxis axis;
  int64_t coordinate;
};

/// Ties a row-major buffer to this rank's share of a named tensor. The buffer's global index `i`
/// is the tensor's element `start + sum(i[d] * dims[d].step along dims[d].sourceDim)`. One
/// parameter may have several bindings. The padding of a parameter or input is loaded as zeros.
struct Binding {
  Role role;
  std::string name;
  std::vector<std::string> aliases; ///< Other names that a file may use for a tied parameter.
  DType dtype;                      ///< Of the buffer. A file of another width is converted.
  std::vector<int64_t> shape;       ///< Of the whole tensor.
  std::vector<int64_t> start;
  std::vector<BoundDim> dims;
  int64_t offset;
  Initial initial = Initial::None; ///< Set only in training.

  /// In a pipeline, only these ranks have the buffer.
  std::optional<Holders> holders;
  /// Another stage's binding has the same values, and is the one that files are written from.
  bool isCopy = false;
  /// An output has a binding for each microbatch. The share is that of the rank's number plus this,
  /// on a mesh whose outermost axis counts microbatches.
  int64_t rankShift = 0;
};

/// "weight 'fc.bias'"
std::string describe(const Binding &binding);

/// Whether the axes are separate digits of a rank's number, in a mesh of `numRanks`.
bool isGroup(RankAxes axes, int64_t numRanks);

/// The size of the buffer, if the binding stays inside its tensor and a mesh of `numRanks`. Only
/// such a binding may be given to the functions of Shard.h.
std::optional<int64_t> checkedBufferBytes(const Binding &binding, int64_t numRanks);

} // namespace kerf::rt

#endif // KERF_FORMATS_BINDING_H
