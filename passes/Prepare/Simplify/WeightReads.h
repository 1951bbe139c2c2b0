// The places where a model's activations meet its weights. Even a model without names shows its
// layers in these.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_WEIGHTREADS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_WEIGHTREADS_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// An op that applies a weight to an activation. Places count the ops of `WeightReads::work`.
struct WeightRead {
  Value weight;
  /// The weight's. The reads of a tied weight take its names in turn.
  std::string name;
  size_t place;
  /// Where the op's own module begins: with the norm or the casts that prepare its input.
  size_t begin;
  /// The best place for a layer to begin since the previous read: the last where least is live.
  size_t cut;
  /// The bytes of the activations that are live there.
  double liveBytes;
  /// The most reads on any path from the inputs, this one included.
  int64_t depth;
  /// Whether it only adjusts the previous read's result, as a bias does.
  bool adjustsPrevious;
};

struct WeightReads {
  explicit WeightReads(func::FuncOp model);

  /// The ops that compute activations, in order. The others need only weights and constants.
  SmallVector<Operation *> work;
  std::vector<WeightRead> reads;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_WEIGHTREADS_H
