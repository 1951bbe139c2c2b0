// What attention and its gradient share: which keys a tile of queries sees, and with what scores.

#ifndef KERF_LIB_RUNTIME_CPU_QUERYTILE_H
#define KERF_LIB_RUNTIME_CPU_QUERYTILE_H

#include "Softmax.h"
#include "kerf/Runtime/Program.h"

#include <algorithm>
#include <cmath>

namespace kerf::rt {

/// Some neighbouring queries or keys.
struct Positions {
  int64_t begin, end;

  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
  Positions within(Positions other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  /// The fewest that include both.
  Positions hull(Positions other) const {
    if (size() == 0 || other.size() == 0)
      return other.size() == 0 ? *this : other;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

int64_t numBatchEntries(const Attention &op);

/// How many queries of a batch entry a task takes, in whole tiles. They share its copies of the
/// keys, so it takes as many as leaves several tasks for each of `width` workers.
int64_t queriesPerTask(const Attention &op, int64_t width);

/// One batch entry.
struct Head {
  const Attention &op;
  char *arena;
  int64_t entry;

  Matrix rowsOf(const Strided &view, Positions rows, int64_t columns) const {
    return rowsOf(view, op.dtype, rows, columns);
  }
  Matrix rowsOf(const Strided &view, DType dtype, Positions rows, int64_t columns) const;

  /// The softmax before any key: it has seen the sinks, if there are any.
  OnlineSoftmax startSoftmax(Positions queries) const;

  /// For these two, the queries are those of `softmax` from `first` on. Each does nothing if the
  /// attention lacks that operand.
  void addSinks(Positions queries, OnlineSoftmax &softmax, int64_t first = 0) const;
  void storeLogSumExp(Positions queries, const OnlineSoftmax &softmax, int64_t first = 0) const;

  /// A score under the soft cap, as a share of that cap.
  float squashed(float score) const { return std::tanh(score / float(op.softCap)); }
  /// The mask as numbers to add, with a row for each query. The padding is 0.
  Panel loadBiases(Positions queries, Positions keys, float *memory) const;

  int64_t positionOf(int64_t query) const;
  /// What causality, the window and the key ranges leave to some queries.
  struct Sight {
    Positions any, all; ///< The keys that any of them may see, and those that all of them do.
  };
  Sight sightOf(Positions queries) const;
  Positions visibleKeys(Positions queries) const { return sightOf(queries).any; }
  /// The tiles that hold them. Tiles start at multiples of `keyTile`, so that a sum has the same
  /// terms in the same order however the work is split.
  Positions keyTiles(Positions queries) const;
  Positions keysOfTile(int64_t tile) const {
    return {tile * keyTile, std::min((tile + 1) * keyTile, op.keys)};
  }
};

/// Up to `queryTile` neighbouring queries, against those of a tile's keys that they can see.
class QueryTile {
public:
  QueryTile(const Head &head, int64_t firstQuery, Positions tileOfKeys);

  /// The visible rows of a panel that has one for each key of the tile.
  Panel seen(const Panel &all) const { return all.someRows(skippedKeys, keys.size()); }

  /// The scores, with a row for each visible key. `scaledQueries` has a column for each query. A
  /// hidden score is overwritten, so that a NaN in a hidden key goes no further.
  /// Under a soft cap, `slopes` receives the cap's derivatives, laid out like the scores.
  Panel score(const Panel &allKeys, const Panel &scaledQueries, float *memory,
              float *slopes = nullptr) const;
  /// False if `score` cannot hide anything.
  bool hidesSome() const { return head.op.mask || crossesEdge(); }

  /// Applies the dropout, if there is one, to the softmax's weights or to their gradients.
  void drop(const Panel &weights) const;

  const Head &head;
  const Positions queries;
  const Head::Sight sight;
  const Positions keys;

private:
  bool crossesEdge() const { return sight.all.begin > keys.begin || sight.all.end < keys.end; }
  void applyMask(const Panel &scores) const;
  void applyEdges(const Panel &scores) const;

  int64_t skippedKeys;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_QUERYTILE_H
