// How a GPU splits attention for a few queries along the keys. nvcc reads this header, so it is
// C++17. AttentionChoice.cpp has the definitions.

#ifndef KERF_LIB_RUNTIME_KEYSPLIT_H
#define KERF_LIB_RUNTIME_KEYSPLIT_H

#include <cstdint>

namespace kerf::rt::attention {

struct Problem;

/// Whether the problem is a forward pass of so few queries that tiles of them would be nearly
/// empty.
bool splitsKeys(const Problem &problem);

/// A row is one query of one head. A block takes some rows that share keys, and one part of the
/// keys that they see. Only the shape decides the parts, so every GPU gives the same bits.
struct KeySplit {
  static constexpr int mostQueries = 4, blockRows = 16, tileKeys = 64;
  /// The kernel counts keys in 32 bits.
  static constexpr int mostKeys = 1 << 29;

  int parts;
  /// With several parts, the workspace has this many floats for each row and part: four that
  /// describe its softmax, and then its sums.
  int partFloats;
  int64_t workspaceBytes;
};
KeySplit keySplitOf(const Problem &problem);

} // namespace kerf::rt::attention

#endif // KERF_LIB_RUNTIME_KEYSPLIT_H
