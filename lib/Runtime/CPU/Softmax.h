// The softmax of a tile of queries, and its gradient. Scores have a row for each key and a column
// for each query, so each query keeps to one lane, and no sum runs across a vector.

#ifndef KERF_LIB_RUNTIME_CPU_SOFTMAX_H
#define KERF_LIB_RUNTIME_CPU_SOFTMAX_H

#include "Panel.h"

#include <array>
#include <limits>

namespace kerf::rt {

constexpr int64_t queryTile = 32, keyTile = 128;

/// The score of a key that a query does not see.
constexpr float hiddenScore = -std::numeric_limits<float>::infinity();

struct alignas(maxLanes * sizeof(float)) PerQuery : std::array<float, queryTile> {};

/// A weight is exp(score - largest) / total. The scores arrive a tile of keys at a time.
struct OnlineSoftmax {
  OnlineSoftmax() { largest.fill(hiddenScore); }

  /// Turns scores into exp(score - largest), with the largest so far. Returns the factors that
  /// bring earlier ones to the same scale.
  PerQuery absorb(const Panel &scores);

  /// The same for scores that have a row for each query, and whose padding is hidden.
  PerQuery absorbRows(const Panel &scores);

  /// Takes in what `other` has absorbed for the first `queries`. Returns the factors that bring the
  /// earlier weights of each of the two to the new scale.
  std::pair<PerQuery, PerQuery> merge(const OnlineSoftmax &other, int64_t queries);

  /// 1 / total, or 0 for a query that sees no key.
  PerQuery inverseTotals() const;

  /// Once every key is absorbed: turns scores into weights, and the weights' gradients into
  /// `scale` * weight * (gradient - mean). That of a hidden key is 0, whatever it held.
  void differentiate(const Panel &scores, const Panel &gradients, PerQuery means,
                     float scale) const;

  PerQuery largest;
  PerQuery total = {}; ///< It stays 0 while every key is hidden.
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_SOFTMAX_H
