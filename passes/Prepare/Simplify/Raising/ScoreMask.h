// All that attention adds to its scores or hides of them, in the cheapest form that is the same.
//
//   + select(key <= query and padding[key], 0, -inf)   =>   causal, and keeps padding[key]

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_SCOREMASK_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_SCOREMASK_H

#include "Labelled.h"
#include "MaskAnalysis.h"

namespace kerf {

/// The letters that count queries and keys, major first, and how many there are of each.
struct Positions {
  std::string queries, keys;
  int64_t numQueries = 1, numKeys = 1;
};

struct ScoreMask {
  SmallVector<Labelled> biases;
  /// Booleans, all of which hold for a key that is seen.
  SmallVector<Labelled> keeps;
  bool causal = false;
  int64_t window = 0;

  /// Turns biases that only hide into conditions, and conditions on positions into `causal` and
  /// `window`. Returns whether that saves anything.
  bool simplify(MaskAnalysis &analysis, const Positions &positions);

  /// Whether no query can be left without a key by `keeps`, `causal` and `window`.
  bool leavesAKey(const Positions &positions) const;

  /// One boolean for all of `keeps`, or null.
  Labelled condition(LabelledBuilder &b) const;
  /// Attention's mask, or null. The biases have the attention's type.
  Labelled operand(LabelledBuilder &b) const;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_SCOREMASK_H
