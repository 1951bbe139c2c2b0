// Which rank stores which elements of a checkpoint's weights and optimizer state.

#ifndef KERF_FORMATS_CHECKPOINT_SHARDTABLE_H
#define KERF_FORMATS_CHECKPOINT_SHARDTABLE_H

#include "kerf/Formats/Shard.h"

#include <span>

namespace kerf::rt {

/// The layout in which the weights lie in the shards, beside the optimizer's state.
constexpr const char *ownLayoutName = "kerf";

struct ShardTable {
  using Mesh = std::vector<std::pair<std::string, int64_t>>;

  /// The table in which a program with these bindings is saved.
  static Result<ShardTable> of(const Mesh &mesh, const std::string &checkpointLayout,
                               const std::vector<Binding> &bindings);
  /// Nothing unless every binding stays inside its tensor and the mesh.
  static std::optional<ShardTable> parse(const std::string &text);
  std::string text() const;

  int64_t numRanks() const;
  /// The mesh's axis of that name, or one of size 1.
  RankAxis axis(std::string_view name) const;
  /// A tensor whose bindings disagree on its shape, or do not add up to it.
  std::optional<std::string> findUntiled() const;

  Mesh mesh; ///< Outermost axis first.
  std::string checkpointLayout = ownLayoutName;
  std::vector<Binding> bindings;
};

/// How many elements of its tensor a binding covers, over all ranks.
int64_t numBound(const Binding &binding);

/// A weight, a State, or a buffer that training changes. Other buffers are no part of the shards.
bool isCheckpointed(const Binding &binding);
/// Whether an optimizer keeps some state for this weight.
bool hasState(const std::string &weight, std::span<const Binding> all);
/// Whether `weight` is a bias that the optimizer of `all` leaves alone, as it does a router's.
bool isUntrainedBias(const Binding &weight, std::span<const Binding> all);

/// The shape of what `rank` stores of `binding`, if it stores anything.
std::optional<std::vector<int64_t>> pieceShape(const Binding &binding, int64_t rank);

/// Puts what `rank` stored of `part` in its places in `whole`, a dense tensor of `type`.
Status scatterPiece(const Binding &part, int64_t rank, const char *piece, DType type, char *whole);

/// A type that holds the values of each of these bindings of `layout`.
DType commonType(const ShardTable &layout, const std::vector<size_t> &bindings);

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_SHARDTABLE_H
