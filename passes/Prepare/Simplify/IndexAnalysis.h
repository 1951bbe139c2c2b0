// What is known of a tensor's elements from their indices alone.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_INDEXANALYSIS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_INDEXANALYSIS_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Strides.h"

namespace kerf {

/// A boolean tensor that is true where every inequality `bound(index) >= 0` holds and, unless it is
/// complete, something else that is unknown.
struct Conjunction {
  SmallVector<Strides, 2> bounds;
  bool isComplete = false;
};

/// The least and the greatest value of `linear` over `shape`.
std::pair<double, double> rangeOf(const Strides &linear, ArrayRef<int64_t> shape);

/// Takes time in the number of ops, never in the size of a tensor.
class IndexAnalysis {
public:
  /// Call this for each op, in order.
  void visit(Operation *op);

  /// The elements as a linear function with whole coefficients, if they are exactly that in their
  /// type. False and true are 0 and 1.
  const Strides *linear(Value value) const;
  std::optional<int64_t> constant(Value value) const;
  Conjunction conjunction(Value value) const;

private:
  std::optional<Strides> inferLinear(Operation *op) const;
  std::optional<Strides> inferElementwise(ElementwiseOp op) const;
  std::optional<Strides> inferConcat(ConcatOp op) const;
  std::optional<Strides> inferGather(GatherOp op) const;
  Conjunction inferConjunction(Operation *op) const;

  DenseMap<Value, Strides> linears;
  DenseMap<Value, Conjunction> conjunctions;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_INDEXANALYSIS_H
