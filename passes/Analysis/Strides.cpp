#include "Strides.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

Strides Strides::rowMajor(ArrayRef<int64_t> shape) {
  Strides strides{computeSuffixProduct(shape)};
  for (auto [step, size] : llvm::zip_equal(strides.steps, shape))
    if (size == 1)
      step = 0;
  return strides;
}

bool isView(Operation *op) {
  return isa_and_nonnull<BroadcastOp, TransposeOp, SliceOp, ReshapeOp>(op);
}

/// Deals the input's dimensions out to the result's, from the minor end.
static bool reshapeSteps(ArrayRef<int64_t> from, ArrayRef<int64_t> steps, ArrayRef<int64_t> to,
                         MutableArrayRef<int64_t> result) {
  int64_t left = 1, step = 0; // A contiguous run of the input that is not yet dealt out.
  for (int64_t dim = to.size() - 1; dim >= 0; --dim) {
    while (left % to[dim] != 0) {
      int64_t size = from.consume_back(), next = steps.consume_back();
      if (left == 1)
        step = next;
      else if (size != 1 && next != step * left)
        return false;
      left *= size;
    }
    result[dim] = to[dim] == 1 ? 0 : step;
    step *= to[dim];
    left /= to[dim];
  }
  return true;
}

std::optional<Strides> stridesThrough(Operation *view, const Strides &input) {
  ArrayRef<int64_t> shape = shapeOf(view->getResult(0));
  Strides result{SmallVector<int64_t>(shape.size(), 0), input.offset};
  if (auto broadcast = dyn_cast<BroadcastOp>(view)) {
    for (auto [dim, step] : llvm::zip_equal(broadcast.getDims(), input.steps))
      result.steps[dim] = step;
  } else if (auto transpose = dyn_cast<TransposeOp>(view)) {
    result.steps = applyPermutation(input.steps, transpose.getOrder());
  } else if (auto slice = dyn_cast<SliceOp>(view)) {
    result.steps = input.steps;
    int64_t &step = result.steps[slice.getDim()];
    result.offset += slice.getStart() * step;
    step = shape[slice.getDim()] == 1 ? 0 : step * slice.getStep();
  } else if (!reshapeSteps(shapeOf(view->getOperand(0)), input.steps, shape, result.steps)) {
    return std::nullopt;
  }
  return result;
}

std::optional<Strides> stridesBefore(Operation *view, const Strides &result) {
  ArrayRef<int64_t> shape = shapeOf(view->getOperand(0));
  Strides input{SmallVector<int64_t>(shape.size(), 0), result.offset};
  if (auto transpose = dyn_cast<TransposeOp>(view))
    input.steps = applyPermutation(result.steps, invertPermutationVector(transpose.getOrder()));
  else if (!reshapeSteps(shapeOf(view->getResult(0)), result.steps, shape, input.steps))
    return std::nullopt;
  return input;
}

} // namespace kerf
