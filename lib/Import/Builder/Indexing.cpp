#include "kerf/Import/Indexing.h"

#include "Places.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

/// Disjoint letters for the dimensions of a table and of its indices.
constexpr StringLiteral tableLetters = "vdefghtuwxyzABCDEFGH";
constexpr StringLiteral indexLetters = "bsijklmnopqrIJKLMNOP";
static_assert(std::ssize(tableLetters) >= limits::rank && std::ssize(indexLetters) >= limits::rank);

Tensor asIndex(const Tensor &index) {
  if (!index || index.isFloat() || index.isBool())
    return index.fail("an index must hold integers, but is " + index.str());
  return convert(index, index.builder().i64());
}

static Tensor checkRange(const Tensor &index, int64_t low, int64_t high) {
  Tensor input = asIndex(index);
  if (!input || input.isEmpty())
    return input;
  if (high <= 0)
    return input.fail("a dimension of size 0 cannot be indexed");
  return input.builder().emit(input.shape(), input.element(), [&](TensorBuilder &ops) -> Value {
    return CheckIndexOp::create(ops.builder, ops.location, input.value().getType(), input.value(),
                                low, high);
  });
}

Tensor checkIndex(const Tensor &index, int64_t size) { return checkRange(index, 0, size); }

Tensor wrapIndex(const Tensor &index, int64_t size) {
  Tensor checked = checkRange(index, -size, size);
  return where(checked < 0, checked + size, checked);
}

static Tensor gather(StringRef spec, const Tensor &table, ValueRange indices, const Shape &shape) {
  if (table.isEmpty())
    return table.builder().full(shape, 0, table.element());
  return table.builder().emit(shape, table.element(), [&](TensorBuilder &ops) {
    return ops.gather(spec, table.value(), indices);
  });
}

std::optional<Shape> indexShape(const Tensor &table, ArrayRef<int64_t> dims,
                                ArrayRef<Tensor> indices, int64_t position) {
  if (table.axes(dims) != Shape(dims) || dims.empty() || dims.size() != indices.size() ||
      position < 0 || position > table.rank() - std::ssize(dims)) {
    table.fail(formatv("{0} indices do not fit {1}", indices.size(), table.str()));
    return std::nullopt;
  }
  std::optional<Shape> shape = Shape();
  for (const Tensor &index : indices) {
    shape = broadcastShapes(*shape, index.shape());
    if (!index || !shape) {
      index.fail("index " + index.str() + " does not broadcast with the other indices");
      return std::nullopt;
    }
  }
  return shape;
}

Tensor lookUp(const Tensor &table, ArrayRef<int64_t> dims, ArrayRef<Tensor> indices,
              int64_t position) {
  std::optional<Shape> joint = indexShape(table, dims, indices, position);
  if (!joint)
    return {};
  StringRef jointLetters = indexLetters.take_front(joint->size());
  std::string spec = tableLetters.take_front(table.rank()).str();
  SmallVector<Value> values;
  for (const Tensor &index : indices) {
    Shape kept;
    spec += ',';
    for (int64_t dim = -index.rank(); dim < 0; ++dim)
      if (index.size(dim) == joint->end()[dim]) {
        kept.push_back(index.size(dim));
        spec += jointLetters.end()[dim];
      }
    values.push_back(reshape(asIndex(index), kept).value());
  }

  std::string letters;
  Shape shape;
  for (int64_t dim : llvm::seq(table.rank()))
    if (!llvm::is_contained(dims, dim)) {
      letters += tableLetters[dim];
      shape.push_back(table.size(dim));
    }
  letters.insert(position, jointLetters);
  shape.insert(shape.begin() + position, joint->begin(), joint->end());
  return gather(spec + "->" + letters, table, values, shape);
}

Tensor take(const Tensor &table, int64_t dim, const Tensor &index) {
  std::optional<int64_t> axis = table.axis(dim);
  return axis ? lookUp(table, *axis, index, *axis) : Tensor();
}

Tensor embedding(const Tensor &table, const Tensor &ids) {
  return take(table, 0, checkIndex(ids, table.size(0)));
}

/// Whether the two have the same shape apart from `axis`.
static bool linesUp(const Tensor &a, const Tensor &b, int64_t axis) {
  return a.rank() == b.rank() && llvm::all_of(llvm::seq(a.rank()), [&](int64_t dim) {
           return dim == axis || a.size(dim) == b.size(dim);
         });
}

Tensor takeAlong(const Tensor &table, int64_t dim, const Tensor &index) {
  std::optional<int64_t> axis = table.axis(dim);
  if (!axis || !index || !linesUp(table, index, *axis))
    return table.fail("index " + index.str() + " does not fit " + table.str());
  Value positions = asIndex(index).value();
  if (table.isEmpty())
    return table.builder().full(index.shape(), 0, table.element());
  return table.builder().emit(index.shape(), table.element(), [&](TensorBuilder &ops) {
    return ops.takeAlong(table.value(), *axis, positions);
  });
}

Tensor flip(const Tensor &x, int64_t dim) {
  return x ? take(x, dim, x.size(dim) - 1 - x.builder().arange(x.size(dim))) : x;
}

Tensor diagonal(const Tensor &x, int64_t rowDim, int64_t columnDim, int64_t offset) {
  std::optional<Shape> axes = x.axis(rowDim) ? x.axes({rowDim, columnDim}) : std::nullopt;
  if (!axes)
    return {};
  offset = std::clamp(offset, -x.size(rowDim), x.size(columnDim));
  int64_t row = std::max<int64_t>(-offset, 0), column = std::max<int64_t>(offset, 0);
  Tensor place = x.builder().arange(std::min(x.size(rowDim) - row, x.size(columnDim) - column));
  if (axes->front() != x.axis(rowDim))
    std::swap(row, column);
  return lookUp(x, *axes, {place + row, place + column}, x.rank() - 2);
}

} // namespace kerf::nn
