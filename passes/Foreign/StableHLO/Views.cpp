#include "Views.h"

#include "kerf/Import/Numbers.h"
#include "kerf/Support/Formatting.h"

namespace kerf::hlo {

static std::optional<Number> numberOf(Value value) {
  auto splat = value ? value.getDefiningOp<SplatOp>() : nullptr;
  if (!splat)
    return std::nullopt;
  auto integer = dyn_cast<IntegerAttr>(splat.getValue());
  return roundTo(elementTypeOf(value), integer ? Number(integer.getInt()) : splat.getNumber());
}

std::optional<Number> numberOf(const Tensor &x) { return numberOf(x.value()); }

Tensor fullLike(const Tensor &x, Number number) {
  return x ? x.builder().full(x.shape(), number, x.element()) : x;
}

Tensor placesAlong(const Tensor &x, int64_t dim) {
  if (!x.axis(dim))
    return {};
  Shape shape(x.rank() - *x.axis(dim), 1);
  shape.front() = x.size(dim);
  return x.builder().iota(shape, 0);
}

Core coreOf(const Tensor &x) {
  if (std::optional<Number> number = numberOf(x); number && x.rank() > 0)
    return {x.builder().full({}, *number, x.element()), {}};
  if (auto broadcast = x.isEmpty() ? nullptr : x.value().getDefiningOp<BroadcastOp>())
    return {x.builder().wrap(broadcast.getInput()), Shape(broadcast.getDims())};
  return {x, x.allDims()};
}

Tensor expand(const Core &core, ArrayRef<int64_t> shape) {
  const Tensor &x = core.tensor;
  bool fits = x && std::ssize(core.dims) == x.rank();
  for (auto [dim, size] : llvm::zip(core.dims, x.shape()))
    fits = fits && dim >= 0 && dim < std::ssize(shape) && llvm::count(core.dims, dim) == 1 &&
           (size == 1 || size == shape[dim]);
  if (!fits)
    return x.fail(x.str() + " does not broadcast to " + formatShape(shape));
  if (std::optional<Number> number = numberOf(x))
    return x.builder().full(shape, *number, x.element());

  const Core inner = coreOf(x);
  Shape sizes;
  std::string from, to;
  for (auto [dim, size] : llvm::zip(inner.dims, inner.tensor.shape()))
    if (size == shape[core.dims[dim]]) {
      sizes.push_back(size);
      from += char('a' + core.dims[dim]);
    }
  for (size_t dim = 0; dim < shape.size(); ++dim)
    to += char('a' + dim);
  return x.builder().emit(shape, x.element(), [&](TensorBuilder &ops) {
    return ops.rearrange(ops.reshape(inner.tensor.value(), sizes), from, to, shape);
  });
}

Tensor stretchTo(const Tensor &x, ArrayRef<int64_t> shape) {
  if (shape.equals(x.shape()))
    return x;
  return expand({x, dimRange(std::ssize(shape) - x.rank(), std::ssize(shape))}, shape);
}

Tensor reshapeTo(const Tensor &x, ArrayRef<int64_t> shape) {
  if (!x || shape.equals(x.shape()))
    return x;
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      boundedProduct(shape) != x.numElements())
    return x.fail(x.str() + " cannot be reshaped to " + formatShape(shape));
  if (x.isEmpty())
    return reshape(x, shape);

  // Runs of dimensions that hold the same elements on both sides are found in turn. A run that the
  // core lacks is still a broadcast afterwards, and so is each dimension of size 1.
  const Core core = coreOf(x);
  Shape sizes, dims;
  for (int64_t from = 0, to = 0; from < x.rank();) {
    if (x.size(from) == 1) {
      ++from;
      continue;
    }
    int64_t before = 1, after = 1, real = 1;
    Shape run;
    do {
      if (before <= after) {
        real *= llvm::is_contained(core.dims, from) ? x.size(from) : 1;
        before *= x.size(from++);
      } else {
        if (shape[to] > 1)
          run.push_back(to);
        after *= shape[to++];
      }
    } while (before != after);
    if (real != 1 && real != before)
      return reshape(x, shape);
    for (int64_t dim : real == 1 ? Shape() : run) {
      dims.push_back(dim);
      sizes.push_back(shape[dim]);
    }
  }
  // Where a reshape is needed anyway, it can add the dimensions of size 1 too.
  if (core.tensor.shape() != sizes && core.tensor.numElements() == x.numElements())
    return reshape(core.tensor, shape);
  return expand({reshape(core.tensor, sizes), dims}, shape);
}

Tensor dropDims(const Tensor &x, ArrayRef<int64_t> dims) {
  Shape shape;
  for (int64_t dim : x.allDims())
    if (!llvm::is_contained(dims, dim))
      shape.push_back(x.size(dim));
  return reshapeTo(x, shape);
}

/// The part of a concatenation that holds index `start`, which then counts from that part.
static Value partAt(ConcatOp concat, int64_t &start) {
  if (shapeOf(concat)[concat.getDim()] == concat.getNumOperands())
    return concat.getOperand(std::exchange(start, 0));
  unsigned part = 0;
  while (start >= shapeOf(concat.getOperand(part))[concat.getDim()])
    start -= shapeOf(concat.getOperand(part++))[concat.getDim()];
  return concat.getOperand(part);
}

Tensor sliceOf(const Tensor &x, int64_t dim, int64_t start, int64_t count, int64_t step) {
  if (!x.axis(dim) || (start == 0 && count == x.size(dim) && step == 1))
    return x;
  const int64_t span = boundedProduct(count - 1, step) + 1;
  if (x.isEmpty() || dim < 0 || start < 0 || count < 1 || step < 1 || start + span > x.size(dim))
    return slice(x, dim, start, count, step);

  ModelBuilder &model = x.builder();
  Shape shape = x.shape();
  shape[dim] = count;
  if (Core core = coreOf(x); core.tensor.rank() < x.rank()) {
    if (const int64_t *inner = llvm::find(core.dims, dim); inner != core.dims.end())
      core.tensor = sliceOf(core.tensor, inner - core.dims.begin(), start, count, step);
    return expand(core, shape);
  }
  // What a scan has stacked is read back from where it was computed.
  if (auto concat = x.value().getDefiningOp<ConcatOp>(); concat && concat.getDim() == dim) {
    int64_t within = start;
    if (Value part = partAt(concat, within); within + span <= shapeOf(part)[dim])
      return part.getDefiningOp<ConcatOp>() ? slice(model.wrap(part), dim, within, count, step)
                                            : sliceOf(model.wrap(part), dim, within, count, step);
  }
  auto constant = x.value().getDefiningOp<arith::ConstantOp>();
  auto table = constant ? dyn_cast<DenseIntElementsAttr>(constant.getValue()) : nullptr;
  if (table && boundedProduct(shape) == 1)
    return model.full(shape, table.getValues<APInt>()[start].getSExtValue(), x.element());
  return slice(x, dim, start, count, step);
}

Tensor padWith(const Tensor &x, const Tensor &fill, int64_t dim, int64_t before, int64_t after,
               int64_t between) {
  auto filler = [&](const Tensor &like, int64_t along, int64_t size) {
    Shape shape = like.shape();
    if (!like.axis(along))
      return Tensor();
    shape[along] = std::max<int64_t>(size, 0);
    return stretchTo(fill, shape);
  };
  Tensor body = x;
  if (between > 0 && x.size(dim) > 1) {
    body = unsqueeze(x, dim + 1);
    body = flatten(concat({body, filler(body, dim + 1, between)}, dim + 1), dim, dim + 1);
    body = slice(body, dim, 0, body.size(dim) - between);
  }
  const int64_t size = body.size(dim), start = std::max<int64_t>(-before, 0);
  const int64_t kept = size + std::min<int64_t>(after, 0) - start;
  if (kept <= 0)
    return filler(body, dim, size + before + after);
  body = sliceOf(body, dim, start, kept);
  if (before <= 0 && after <= 0)
    return body;
  return concat({filler(body, dim, before), body, filler(body, dim, after)}, dim);
}

} // namespace kerf::hlo
