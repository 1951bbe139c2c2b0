// Elementwise arithmetic on one or two tensors, as a function of their numbers.
//
// Producers spell an index's wrap-around or an activation in many ways. Such a function is
// recognised by its values, and not by its ops.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_FORMULA_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_FORMULA_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

class Formula {
public:
  /// Follows `value` up through elementwise ops and index checks, as far as a value that `isLeaf`.
  /// `skip` gives what a value may be taken for.
  Formula(Value value, function_ref<Value(Value)> skip, function_ref<bool(Value)> isLeaf = nullptr);

  /// The values that it starts from. There are none if it is too long to be followed.
  ArrayRef<Value> leaves() const { return starts; }
  ArrayRef<double> constants() const { return numbers; }

  /// Whether it rounds to whole numbers on the way, which samples might not show.
  bool rounds() const;

  /// NaN if a check fails, or if some function is unknown.
  double at(ArrayRef<double> inputs) const;

  /// Whether it has one leaf, and gives `wanted(i)` for an `i` from 0 up to `count`. Of very many,
  /// it tries both ends, and those around its constants.
  bool agreesWith(function_ref<int64_t(int64_t)> wanted, int64_t count) const;

private:
  struct Step {
    Value value;
    SmallVector<unsigned, 3> operands; ///< Earlier steps. A leaf and a splat have none.
  };
  SmallVector<Step> steps;
  SmallVector<Value, 2> starts;
  SmallVector<double> numbers;
};

/// The gating that gives the formula's values, and which of its leaves is the gate.
std::optional<std::pair<rt::Gating, unsigned>> findGating(const Formula &formula);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_FORMULA_H
