// Linear functions of a tensor's indices.

#ifndef KERF_DIALECT_STRIDES_H
#define KERF_DIALECT_STRIDES_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf {

/// `offset + sum(steps[d] * index[d])`: an element's place in a buffer, or its value. The step of
/// a dimension of size 1 is 0.
struct Strides {
  SmallVector<int64_t> steps;
  int64_t offset = 0;

  static Strides rowMajor(ArrayRef<int64_t> shape);

  bool operator==(const Strides &) const = default;
};

/// Where the elements of a value lie in the buffer of the stored value `base`.
struct View {
  Value base;
  Strides strides;
};

/// Whether `value`, which lies at `view`, fills that buffer in row-major order.
bool fillsBuffer(Value value, const View &view);

/// Whether `op` has ViewOpInterface, and so only rearranges or repeats its operand. It may be null.
bool isView(Operation *op);

/// The function of the result of `view` that equals `input` on its operand, if there is one.
std::optional<Strides> stridesThrough(Operation *view, const Strides &input);

/// The same for a reshape, which fails if it merges dimensions that are not contiguous.
std::optional<Strides> reshapeStrides(const Strides &strides, ArrayRef<int64_t> from,
                                      ArrayRef<int64_t> to);

} // namespace kerf

#endif // KERF_DIALECT_STRIDES_H
