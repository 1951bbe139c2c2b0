// The tensors of a mixture that have one row for each choice of each token, called an entry.
//
// The rows are either in the tokens' order, or sorted by expert. Sorted ones were gathered by
// `argsort(ids)`, and a grouped matmul takes them in runs whose ends are the running counts of the
// ids.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ENTRIES_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ENTRIES_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// rows[m] = input[m] . weight[expert of m] + bias[expert of m]
struct WrittenLayer {
  Value input, weight, bias;
  bool transposed; ///< The weight is [experts, in, out].
  EinsumOp product;
};

/// Whether `ids` are a top-k of at most so many keys, and so always name an expert.
bool isTopOf(Value ids, int64_t experts);

/// Learns the ids and the order from the first layer that it matches. All else must then agree.
class Entries {
public:
  explicit Entries(int64_t count) : count(count) {}

  /// `rows` without the reshapes and casts that keep its rows, and without masks that hide none.
  Value bare(Value rows) const;
  std::optional<WrittenLayer> matchLayer(Value rows);

  /// The tensor that has `rows` as its own, in the tokens' order and each `repeats` times.
  struct Source {
    Value tensor;
    int64_t repeats;
  };
  std::optional<Source> sourceOf(Value rows) const;

  /// The value that holds the sum of each token's `choices` rows of `rows`, or null.
  Value findSum(Value rows, int64_t choices) const;

  /// Whether some cast that was passed over has lost what `element` holds.
  bool roundsBelow(Type element) const;

  const int64_t count;
  int64_t experts = 0;
  Value ids; ///< In the tokens' order.
  /// No run has the rows whose id is `experts`, with which transformers marks a choice as void.
  bool skipsVoid = false;
  ArgsortOp order; ///< Null if the rows are not sorted.

private:
  Value onlyLeafIf(Value value, int64_t range, function_ref<int64_t(int64_t)> wanted) const;
  bool isOrder(Value index, int64_t divisor = 1) const;
  bool isInverseOrder(Value index) const;
  bool namesExperts(Value index);
  bool isNeverTrue(Value condition) const;
  bool marksRuns(Value isMember);
  std::optional<WrittenLayer> matchProduct(EinsumOp product);
  Value lookedUpByExpert(Value rows);

  Value rowIds; ///< The ids in the rows' order.
  mutable llvm::SmallSetVector<Type, 2> roundings;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ENTRIES_H
