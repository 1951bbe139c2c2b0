#include "kerf/Import/Reductions.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Scan.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::nn {

static Tensor reduce(Reduction reduction, const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  std::optional<Shape> axes = x.axes(dims);
  if (!axes || axes->empty())
    return axes ? x : Tensor();
  Shape removed, kept;
  for (auto [dim, size] : llvm::enumerate(x.shape())) {
    bool reduced = llvm::is_contained(*axes, static_cast<int64_t>(dim));
    kept.push_back(reduced ? 1 : size);
    if (!reduced)
      removed.push_back(size);
    else if (size == 0 && reduction == Reduction::Max && !x.isBool())
      return x.fail("the empty " + x.str() + " has no maximum or minimum");
  }
  ModelBuilder &model = x.builder();
  auto create = [&](TensorBuilder &ops) { return ops.reduce(reduction, x.value(), *axes); };
  Tensor result =
      x.isEmpty() ? model.full(removed, 0, x.element()) : model.emit(removed, x.element(), create);
  return keep ? reshape(result, kept) : result;
}

static int64_t countOf(const Tensor &x, ArrayRef<int64_t> dims) {
  int64_t count = 1;
  for (int64_t dim : dims)
    count = boundedProduct(count, x.size(dim));
  return count;
}

static Tensor countable(const Tensor &x) { return x.isBool() ? convert(x, x.builder().i64()) : x; }

static Tensor requireFloat(const Tensor &x) {
  return x.isFloat() ? x : x.fail("floats are needed, but the operand is " + x.str());
}

Tensor sum(const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  return reduce(Reduction::Sum, countable(x), dims, keep);
}

Tensor mean(const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  // An f16 sum may overflow where the mean does not.
  return convert(sum(widen(requireFloat(x)), dims, keep) / countOf(x, dims), x.element());
}

Tensor amax(const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  return reduce(Reduction::Max, x, dims, keep);
}

Tensor amin(const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  return reverseOrder(amax(reverseOrder(x), dims, keep));
}

Tensor variance(const Tensor &x, ArrayRef<int64_t> dims, double correction, bool keep) {
  Tensor wide = widen(requireFloat(x));
  Tensor deviation = wide - mean(wide, dims, /*keep=*/true);
  double freedom = std::max(static_cast<double>(countOf(x, dims)) - correction, 0.0);
  return convert(sum(deviation * deviation, dims, keep) / freedom, x.element());
}

Tensor logSumExp(const Tensor &x, ArrayRef<int64_t> dims, bool keep) {
  Tensor real = toFloat(x);
  Tensor wide = widen(real);
  Tensor peak = amax(wide, dims, /*keep=*/true);
  Tensor shift = where(equal(apply(Function::Abs, {peak}), HUGE_VAL), 0, peak);
  Tensor total = sum(apply(Function::Exp, {wide - shift}), dims, keep);
  return convert(apply(Function::Log, {total}) + reshape(shift, total.shape()), real.element());
}

Tensor cumsum(const Tensor &x, int64_t dim) {
  Tensor input = countable(x);
  std::optional<Shape> axes = input.axes(dim);
  if (!axes || axes->empty())
    return axes ? input : Tensor();
  return x.builder().emit(x.shape(), input.element(), [&](TensorBuilder &ops) -> Value {
    return ScanOp::create(ops.builder, ops.location, input.value().getType(), input.value(),
                          axes->front());
  });
}

Tensor cumprod(const Tensor &x, int64_t dim) {
  return scan(countable(x), dim, 1, [](const Tensor &a, const Tensor &b) { return a * b; });
}

Tensor softmax(const Tensor &x, int64_t dim) {
  if (x && x.rank() == 0)
    return reshape(softmax(reshape(x, {1}), dim), {});
  std::optional<int64_t> axis = requireFloat(x).axis(dim);
  if (!axis)
    return {};
  return x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &ops) -> Value {
    return SoftmaxOp::create(ops.builder, ops.location, x.value().getType(), x.value(),
                             ArrayRef(*axis));
  });
}

Tensor logSoftmax(const Tensor &x, int64_t dim) {
  Tensor wide = widen(requireFloat(x));
  Tensor shifted = wide - amax(wide, dim, /*keep=*/true);
  Tensor total = sum(apply(Function::Exp, {shifted}), dim, /*keep=*/true);
  return convert(shifted - apply(Function::Log, {total}), x.element());
}

static Tensor norm(const Tensor &x, int64_t count, double eps, bool centered) {
  if (!requireFloat(x))
    return {};
  if (count < 1 || count > x.rank())
    return x.fail(x.str() + " cannot be normalised over " + Twine(count) + " dimensions");
  if (!std::isfinite(eps) || eps < 0)
    return x.fail("eps must be finite and not negative");
  Shape dims = dimRange(x.rank() - count, x.rank());
  return x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &ops) -> Value {
    return NormOp::create(ops.builder, ops.location, x.value().getType(), x.value(), dims,
                          APFloat(eps), centered);
  });
}

Tensor layerNorm(const Tensor &x, int64_t count, double eps) {
  return norm(x, count, eps, /*centered=*/true);
}

Tensor rmsNorm(const Tensor &x, int64_t count, double eps) {
  return norm(x, count, eps, /*centered=*/false);
}

Tensor reverseOrder(const Tensor &x) { return x.isFloat() ? -x : ~x; }

Number lowest(Type element) {
  auto integer = dyn_cast_if_present<IntegerType>(element);
  if (!integer)
    return -HUGE_VAL;
  return integer.getWidth() == 1 ? 0 : llvm::minIntN(integer.getWidth());
}

} // namespace kerf::nn
