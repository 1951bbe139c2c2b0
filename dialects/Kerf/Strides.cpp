#include "kerf/Dialect/Strides.h"

#include "kerf/Dialect/Kerf.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

Strides Strides::rowMajor(ArrayRef<int64_t> shape) {
  Strides strides{computeSuffixProduct(shape)};
  for (auto [step, size] : llvm::zip_equal(strides.steps, shape))
    if (size == 1)
      step = 0;
  return strides;
}

bool fillsBuffer(Value value, const View &view) {
  return view.strides == Strides::rowMajor(shapeOf(value)) && bytesOf(view.base) == bytesOf(value);
}

bool isView(Operation *op) { return isa_and_nonnull<ViewOpInterface>(op); }

std::optional<Strides> stridesThrough(Operation *view, const Strides &input) {
  return cast<ViewOpInterface>(view).stridesThrough(input);
}

/// Deals the input's dimensions out to the result's, from the minor end.
std::optional<Strides> reshapeStrides(const Strides &strides, ArrayRef<int64_t> from,
                                      ArrayRef<int64_t> to) {
  Strides result{SmallVector<int64_t>(to.size(), 0), strides.offset};
  ArrayRef<int64_t> steps = strides.steps;
  int64_t left = 1, step = 0; // A contiguous run of the input that is not yet dealt out.
  for (int64_t dim = to.size() - 1; dim >= 0; --dim) {
    while (left % to[dim] != 0) {
      int64_t size = from.consume_back(), next = steps.consume_back();
      if (left == 1)
        step = next;
      else if (size != 1 && next != step * left)
        return std::nullopt;
      left *= size;
    }
    result.steps[dim] = to[dim] == 1 ? 0 : step;
    step *= to[dim];
    left /= to[dim];
  }
  return result;
}

} // namespace kerf
