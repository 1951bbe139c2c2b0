// Linear functions of a tensor's indices.

#ifndef KERF_PASSES_ANALYSIS_STRIDES_H
#define KERF_PASSES_ANALYSIS_STRIDES_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// `offset + sum(steps[d] * index[d])`: an element's place in a buffer, or its value. The step of
/// a dimension of size 1 is 0.
struct Strides {
  SmallVector<int64_t> steps;
  int64_t offset = 0;

  static Strides rowMajor(ArrayRef<int64_t> shape);

  bool operator==(const Strides &) const = default;
};

/// Whether `op` only rearranges or repeats its operand: a broadcast, transpose, slice or reshape.
bool isView(Operation *op);

/// The function of the result of `view` that equals `input` on its operand. Only a reshape can
/// fail, by merging dimensions that are not contiguous.
std::optional<Strides> stridesThrough(Operation *view, const Strides &input);

/// The reverse, for a reshape or a transpose: the function of its operand.
std::optional<Strides> stridesBefore(Operation *view, const Strides &result);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_STRIDES_H
