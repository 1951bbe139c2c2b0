// Evaluates the small StableHLO tensors that depend on no argument: counters, indices and shapes.

#ifndef KERF_PASSES_FOREIGN_FLOW_KNOWNVALUES_H
#define KERF_PASSES_FOREIGN_FLOW_KNOWNVALUES_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf::foreign {

/// The bits of each element, in row-major order.
using Elements = SmallVector<APInt, 1>;
using Sizes = SmallVector<int64_t, 6>;

/// Whether `type` is an integer or an index, or a tensor of them.
bool holdsIntegers(Type type);

/// A list of integers in either form that StableHLO has used. It is empty if it is missing.
Sizes integersOf(Operation *op, StringRef attribute);
int64_t integerOf(Operation *op, StringRef attribute);

class KnownValues {
public:
  /// Computes the result of `op`, if it is small and its operands are known.
  std::optional<Elements> evaluate(Operation *op) const;
  /// No value that is recorded may be erased while this lives.
  void record(Value value, Elements elements) {
    recorded += std::ssize(elements);
    computed[value] = std::move(elements);
  }

  bool knows(Value value) const;
  /// The elements of a small integer tensor, or the one of a scalar.
  std::optional<Sizes> integers(Value value) const;
  std::optional<int64_t> integer(Value value) const;

  /// Where a `dynamic_slice` or a `dynamic_update_slice` of this shape starts in its first operand.
  std::optional<Sizes> startOf(Operation *op, ArrayRef<int64_t> window) const;

private:
  /// `value` must be known.
  APInt elementOf(Value value, int64_t position) const;
  std::optional<Elements> rearrange(Operation *op, StringRef name) const;

  DenseMap<Value, Elements> computed;
  int64_t recorded = 0; ///< The elements in `computed`.
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_KNOWNVALUES_H
