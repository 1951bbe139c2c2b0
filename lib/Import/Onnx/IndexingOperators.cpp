// Gathers and scatters. A negative index counts from the end, and one out of range fails the run.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"

namespace kerf::onnx {

using namespace nn;

/// Indices that are known to be in range need no check, and the passes can then see through them.
static Tensor checked(Node &n, const Tensor &index, int64_t size) {
  constexpr int64_t mostInspected = 4096;
  bool isWorthIt = !index.isFloat() && !index.isBool() && index.numElements() <= mostInspected;
  const Elements *known = isWorthIt ? n.program.evaluator.literal(index) : nullptr;
  if (known &&
      llvm::all_of(*known, [&](Number x) { return x.integer() >= 0 && x.integer() < size; }))
    return index;
  return wrapIndex(index, size);
}

/// Selects one index of `dim`, and drops that dimension.
static Tensor pick(const Tensor &x, int64_t dim, int64_t index) {
  return unflatten(slice(x, dim, index, 1), dim, {});
}

static Tensor gather(Node &n) {
  Tensor table = n.factor(0), index = n.tensor(1);
  int64_t axis = n.integer("axis", 0), size = table.size(axis);
  const Elements *known = index.numElements() == 1 ? n.program.evaluator.literal(index) : nullptr;
  if (!known || index.isFloat())
    return take(table, axis, checked(n, index, size));
  int64_t place = known->front().integer();
  return unflatten(slice(table, axis, place < 0 ? place + size : place, 1), axis, index.shape());
}

/// `x`, cut to the sizes of `index` in every dimension but `axis`.
static Tensor cutTo(Tensor x, const Tensor &index, int64_t axis) {
  for (int64_t dim : x.allDims())
    if (dim != x.axis(axis))
      x = slice(x, dim, 0, index.size(dim));
  return x;
}

static Tensor gatherElements(Node &n) {
  Tensor table = n.tensor(0), index = n.tensor(1);
  int64_t axis = n.integer("axis", 0);
  return takeAlong(cutTo(table, index, axis), axis, checked(n, index, table.size(axis)));
}

/// The last dimension of `index` holds a place in each dimension of `x` from `first` on.
static SmallVector<Tensor> coordinates(Node &n, const Tensor &x, const Tensor &index,
                                       int64_t first) {
  int64_t count = index.size(-1);
  if (first < 0 || first >= index.rank() || count < 1 || first + count > x.rank()) {
    n.fail("indices " + index.str() + " do not fit " + x.str());
    return {};
  }
  SmallVector<Tensor> places;
  Shape shape(ArrayRef(index.shape()).drop_back());
  for (int64_t dim : llvm::seq(first)) {
    if (index.size(dim) != x.size(dim))
      n.fail("indices " + index.str() + " do not have the batch of " + x.str());
    places.push_back(n.model.iota(shape, dim));
  }
  // Exporters stack the coordinates. Reading them where they came from keeps each one's pattern.
  auto stack = index.isEmpty() ? nullptr : index.value().getDefiningOp<ConcatOp>();
  bool isStack = stack && stack.getDim() == index.rank() - 1 && stack.getNumOperands() == count;
  for (int64_t part : llvm::seq(count)) {
    auto source = [&](TensorBuilder &ops) { return ops.reshape(stack.getOperand(part), shape); };
    Tensor place = isStack ? n.model.emit(shape, index.element(), source) : pick(index, -1, part);
    places.push_back(checked(n, place, x.size(first + part)));
  }
  return places;
}

static Tensor gatherNd(Node &n) {
  Tensor table = n.tensor(0);
  SmallVector<Tensor> places = coordinates(n, table, n.tensor(1), n.integer("batch_dims", 0));
  return lookUp(table, dimRange(0, std::ssize(places)), places, 0);
}

static Write writeOf(Node &n) {
  const StringRef name = n.choice("reduction", {"none", "add", "mul", "min", "max"});
  return name == "add"   ? Write::Add
         : name == "mul" ? Write::Multiply
         : name == "min" ? Write::Min
         : name == "max" ? Write::Max
                         : Write::Replace;
}

static Tensor scatterNd(Node &n) {
  Tensor base = n.tensor(0);
  SmallVector<Tensor> places = coordinates(n, base, n.tensor(1), 0);
  return putAt(base, dimRange(0, std::ssize(places)), places, 0, n.tensor(2), writeOf(n));
}

static Tensor scatterElements(Node &n) {
  Tensor base = n.tensor(0), index = n.tensor(1);
  int64_t axis = n.integer("axis", 0);
  return scatter(base, axis, checked(n, index, base.size(axis)), n.tensor(2), writeOf(n));
}

static Tensor oneHot(Node &n) {
  int64_t depth = n.scalar(1).integer(), axis = n.integer("axis", -1);
  Tensor index = unsqueeze(convert(n.tensor(0), n.model.i64()), axis), values = n.tensor(2);
  std::optional<int64_t> dim = index.axis(axis);
  if (!dim)
    return {};
  Shape shape = index.shape();
  shape[*dim] = depth;
  Tensor isHot = equal(where(index < 0, index + depth, index), n.model.iota(shape, *dim));
  return where(isHot, pick(values, 0, 1), pick(values, 0, 0));
}

static Tensor triangle(Node &n) {
  Tensor x = n.tensor();
  if (x.rank() < 2)
    return n.fail(x.str() + " is not a matrix");
  Shape plane{x.size(-2), x.size(-1)};
  int64_t diagonal = std::clamp(n.has(1) ? n.scalar(1).integer() : 0, -plane[0], plane[1]);
  Tensor offset = n.model.iota(plane, 1) - n.model.iota(plane, 0);
  Tensor kept = n.flag("upper", true) ? offset >= diagonal : offset <= diagonal;
  return x.isBool() ? kept & x : where(kept, x, 0);
}

static Tensor eyeLike(Node &n) {
  Tensor x = n.tensor();
  if (x.rank() != 2)
    return n.fail(x.str() + " is not a matrix");
  Tensor offset = n.model.iota(x.shape(), 1) - n.model.iota(x.shape(), 0);
  return convert(equal(offset, n.integer("k", 0)),
                 n.has("dtype") ? n.program.elementType(n.integer("dtype")) : x.element());
}

void addIndexingOperators(OperatorTable &table) {
  table["EyeLike"] = eyeLike;
  table["Gather"] = gather;
  table["GatherElements"] = gatherElements;
  table["GatherND"] = gatherNd;
  table["OneHot"] = oneHot;
  table["ScatterElements"] = scatterElements;
  table["ScatterND"] = scatterNd;
  table["Trilu"] = triangle;
}

} // namespace kerf::onnx
