// Gives offsets to blocks that are allocated and released in a known order.

#ifndef KERF_PASSES_LOWER_ARENA_ARENA_H
#define KERF_PASSES_LOWER_ARENA_ARENA_H

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace kerf {

/// Best fit, with neighbouring gaps joined.
class Arena {
public:
  int64_t size() const { return end; }

  int64_t allocate(int64_t bytes);
  void release(int64_t start, int64_t bytes);

  /// An arena that answers the same calls again with better offsets, if this one has large gaps and
  /// hindsight closes some. The blocks from before `fixPlaces` keep theirs.
  std::optional<Arena> withHindsight() const;
  void fixPlaces() { numFixed = blocks.size(); }

private:
  /// It lives from one call of `allocate` until just before another.
  struct Block {
    int64_t start, bytes;
    size_t birth, death = SIZE_MAX;
  };

  int64_t findPlace(int64_t bytes);
  void addGap(int64_t start, int64_t length);
  int64_t removeGap(int64_t start);
  int64_t takeGapEndingAt(int64_t position);

  int64_t end = 0, used = 0, peak = 0;
  std::map<int64_t, int64_t> gaps;
  std::set<std::pair<int64_t, int64_t>> gapsBySize;
  std::vector<Block> blocks;
  std::map<int64_t, size_t> living; ///< By start.
  size_t numFixed = 0;
  std::optional<size_t> replayed; ///< How many of the blocks, if they are planned already.
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_ARENA_ARENA_H
