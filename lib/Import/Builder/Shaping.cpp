#include "kerf/Import/Shaping.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

static Shape resized(const Tensor &x, int64_t axis, int64_t size) {
  Shape shape = x.shape();
  shape[axis] = size;
  return shape;
}

std::optional<Shape> broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  if (a.size() < b.size())
    std::swap(a, b);
  Shape shape(a);
  for (auto [joined, size] : llvm::zip(llvm::reverse(shape), llvm::reverse(b))) {
    if (joined == 1)
      joined = size;
    else if (size != 1 && size != joined)
      return std::nullopt;
  }
  return shape;
}

Tensor broadcastTo(const Tensor &x, ArrayRef<int64_t> shape) {
  if (!x || shape.equals(x.shape()))
    return x;
  if (broadcastShapes(x.shape(), shape) != Shape(shape))
    return x.fail(x.str() + " does not broadcast to " + formatShape(shape));
  return x.builder().emit(shape, x.element(), [&](TensorBuilder &ops) {
    Shape kept, dims;
    int64_t dim = std::ssize(shape) - x.rank();
    for (int64_t size : x.shape()) {
      if (size == shape[dim]) {
        kept.push_back(size);
        dims.push_back(dim);
      }
      ++dim;
    }
    return ops.broadcast(ops.reshape(x.value(), kept), shape, dims);
  });
}

/// Works out a size of -1, if one gives `count` elements.
static Shape inferSize(ArrayRef<int64_t> sizes, int64_t count) {
  Shape shape(sizes);
  int64_t *open = llvm::find(shape, -1);
  int64_t known = -boundedProduct(shape);
  if (open != shape.end() && known > 0 && count % known == 0)
    *open = count / known;
  return shape;
}

Tensor reshape(const Tensor &x, ArrayRef<int64_t> shape) {
  if (!x)
    return x;
  Shape sizes = inferSize(shape, x.numElements());
  if (boundedProduct(sizes) != x.numElements())
    return x.fail(x.str() + " cannot be reshaped to " + formatShape(shape));
  // Even one that changes nothing counts towards the op limit, which bounds the work on views.
  return x.builder().emit(sizes, x.element(),
                          [&](TensorBuilder &ops) { return ops.reshape(x.value(), sizes); });
}

Tensor unsqueeze(const Tensor &x, int64_t dim) {
  std::optional<int64_t> axis = x.axis(dim, 1);
  if (!axis)
    return {};
  Shape shape = x.shape();
  shape.insert(shape.begin() + *axis, 1);
  return reshape(x, shape);
}

Tensor unflatten(const Tensor &x, int64_t dim, ArrayRef<int64_t> sizes) {
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis)
    return {};
  Shape shape = x.shape(), parts = inferSize(sizes, x.size(dim));
  shape.insert(shape.erase(shape.begin() + *axis), parts.begin(), parts.end());
  return reshape(x, shape);
}

Tensor flatten(const Tensor &x, int64_t first, int64_t last) {
  if (x.rank() == 0)
    return reshape(x, {1});
  std::optional<int64_t> from = x.axis(first), to = x.axis(last);
  if (!from || !to)
    return {};
  if (*from > *to)
    return x.fail(formatv("dimension {0} comes after dimension {1}", first, last));
  Shape shape =
      resized(x, *from, boundedProduct(ArrayRef(x.shape()).slice(*from, *to - *from + 1)));
  shape.erase(shape.begin() + *from + 1, shape.begin() + *to + 1);
  return reshape(x, shape);
}

Tensor permute(const Tensor &x, ArrayRef<int64_t> order) {
  if (std::ssize(order) != x.rank())
    return x.fail(formatv("an order of {0} dimensions does not fit {1}", order.size(), x.str()));
  if (!x.axes(order))
    return {};
  Shape axes, shape;
  for (int64_t dim : order) {
    axes.push_back(*x.axis(dim));
    shape.push_back(x.size(dim));
  }
  return x.builder().emit(shape, x.element(),
                          [&](TensorBuilder &ops) { return ops.transpose(x.value(), axes); });
}

Tensor transpose(const Tensor &x, int64_t a, int64_t b) {
  if (x.rank() == 0)
    return x;
  std::optional<int64_t> first = x.axis(a), second = x.axis(b);
  if (!first || !second)
    return {};
  Shape order = x.allDims();
  std::swap(order[*first], order[*second]);
  return permute(x, order);
}

Tensor moveDim(const Tensor &x, int64_t from, int64_t to) {
  std::optional<int64_t> source = x.axis(from), target = x.axis(to);
  if (!source || !target)
    return {};
  Shape order = x.allDims();
  order.erase(order.begin() + *source);
  order.insert(order.begin() + *target, *source);
  return permute(x, order);
}

static bool checkSlice(const Tensor &x, int64_t dim, int64_t start, int64_t count, int64_t step) {
  int64_t size = x.size(dim);
  if (start >= 0 && start <= size && count >= 0 && step > 0 &&
      (count == 0 || start + boundedProduct(count - 1, step) < size))
    return true;
  x.fail(formatv("dimension {0} of {1} does not have {2} indices from {3} in steps of {4}", dim,
                 x.str(), count, start, step));
  return false;
}

Tensor slice(const Tensor &x, int64_t dim, int64_t start, int64_t count, int64_t step) {
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis || !checkSlice(x, dim, start, count, step))
    return {};
  return x.builder().emit(resized(x, *axis, count), x.element(), [&](TensorBuilder &ops) {
    return ops.slice(x.value(), *axis, start, count, count == 1 ? 1 : step);
  });
}

Tensor replaceSlice(const Tensor &base, const Tensor &part, int64_t dim, int64_t start,
                    int64_t step) {
  std::optional<int64_t> axis = base.axis(dim);
  int64_t count = part.size(dim), size = base.size(dim);
  if (!axis || !part || !checkSlice(base, dim, start, count, step))
    return {};
  if (part.shape() != resized(base, *axis, count))
    return base.fail(part.str() + " does not fit in a slice of " + base.str());
  if (part.isEmpty())
    return base;

  Tensor middle = convert(part, base.element());
  int64_t span = (count - 1) * step + 1;
  if (span > count) {
    Tensor place = base.builder().iota(resized(base, *axis, span), *axis);
    Tensor written = equal(apply(Function::Rem, {place, step}), 0);
    middle = where(written, slice(repeatEach(middle, dim, step), dim, 0, span),
                   slice(base, dim, start, span));
  }
  return concat(
      {slice(base, dim, 0, start), middle, slice(base, dim, start + span, size - start - span)},
      dim);
}

Tensor concat(ArrayRef<Tensor> parts, int64_t dim) {
  std::optional<int64_t> axis = parts.empty() ? std::nullopt : parts[0].axis(dim);
  if (!axis)
    return {};
  Type type;
  int64_t total = 0;
  for (const Tensor &part : parts) {
    if (!part || part.shape() != resized(parts[0], *axis, part.size(dim)))
      return part.fail(formatv("{0} and {1} cannot be joined on dimension {2}", parts[0].str(),
                               part.str(), dim));
    type = promoteTypes(type, part.element());
    total = std::min(total + part.size(dim), limits::elements + 1);
  }
  SmallVector<Value> values;
  for (const Tensor &part : parts)
    if (!part.isEmpty())
      values.push_back(convert(part, type).value());
  return parts[0].builder().emit(resized(parts[0], *axis, total), type,
                                 [&](TensorBuilder &ops) { return ops.concat(values, *axis); });
}

Tensor pad(const Tensor &x, int64_t dim, int64_t before, int64_t after, Number fill) {
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis)
    return {};
  int64_t size = x.size(dim);
  if (before < -size || after < -size)
    return x.fail(formatv("padding cuts more than dimension {0} of {1} holds", dim, x.str()));
  auto border = [&](int64_t amount) {
    return x.builder().full(resized(x, *axis, std::max<int64_t>(amount, 0)), fill, x.element());
  };
  int64_t start = std::max<int64_t>(-before, 0), end = size + std::min<int64_t>(after, 0);
  return concat({border(before), slice(x, dim, start, end - start), border(after)}, dim);
}

/// Repeats `x` along a new dimension just before or after `dim`, and merges the two.
static Tensor repeatBeside(const Tensor &x, int64_t dim, int64_t times, bool after) {
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis || times == 1)
    return axis ? x : Tensor();
  int64_t added = *axis + (after ? 1 : 0);
  Tensor widened = unsqueeze(x, added);
  if (!widened)
    return {};
  return flatten(broadcastTo(widened, resized(widened, added, times)), *axis, *axis + 1);
}

Tensor tile(const Tensor &x, int64_t dim, int64_t times) {
  return repeatBeside(x, dim, times, /*after=*/false);
}

Tensor repeatEach(const Tensor &x, int64_t dim, int64_t times) {
  return repeatBeside(x, dim, times, /*after=*/true);
}

Tensor spread(const Tensor &x, int64_t dim, int64_t step) {
  std::optional<int64_t> axis = x.axis(dim);
  if (!axis || step < 1)
    return x.fail("a step must be positive");
  return flatten(pad(unsqueeze(x, *axis + 1), *axis + 1, 0, step - 1), *axis, *axis + 1);
}

} // namespace kerf::nn
