// Operators that join a list of tensors.

#include "OperatorTable.h"
#include "kerf/Import/Shaping.h"

namespace kerf::pt2 {

using namespace nn;

static Tensor cat(SmallVector<Tensor> parts, int64_t dim) {
  // PyTorch skips tensors of shape [0], whatever the rank of the others, but promotes with them.
  Type type;
  for (const Tensor &part : parts)
    type = promoteTypes(type, part.element());
  Tensor first = parts.front();
  llvm::erase_if(parts, [](const Tensor &part) { return part.shape() == Shape{0}; });
  return convert(parts.empty() ? first : concat(parts, dim), type);
}

static Tensor stack(Node &n) {
  int64_t dim = n.integer("dim", 0);
  SmallVector<Tensor> parts = n.tensors("tensors");
  for (Tensor &part : parts)
    part = unsqueeze(part, dim);
  return concat(parts, dim);
}

/// The shape that `atleast_1d`, `atleast_2d` or `atleast_3d` gives.
static Shape withRank(Shape shape, int64_t rank) {
  while (std::ssize(shape) < rank)
    shape.insert(shape.size() < 2 ? shape.begin() : shape.end(), 1);
  return shape;
}

static Results atLeast(Node &n, int64_t rank) {
  Results results;
  for (Variable *base :
       n.has("self") ? SmallVector<Variable *>{n.variable()} : n.variables("tensors"))
    results.views.push_back(
        n.viewOf(base, View::reshaped(withRank(base ? base->read().shape() : Shape(), rank))));
  return results;
}

/// `hstack`, `vstack` and `dstack`.
static Tensor stackWithRank(Node &n, int64_t rank, int64_t dim) {
  SmallVector<Tensor> parts = n.tensors("tensors");
  for (Tensor &part : parts)
    part = reshape(part, withRank(part.shape(), rank));
  return cat(parts, std::min(dim, parts[0].rank() - 1));
}

static Tensor stackColumns(Node &n) {
  SmallVector<Tensor> parts = n.tensors("tensors");
  for (Tensor &part : parts)
    if (part.rank() < 2)
      part = reshape(part, {part.numElements(), 1});
  return cat(parts, 1);
}

static Tensor blockDiagonal(Node &n) {
  SmallVector<Tensor> blocks = n.tensors("tensors");
  int64_t width = 0, start = 0;
  for (const Tensor &block : blocks)
    width = std::min(width + block.size(-1), limits::elements + 1);
  for (Tensor &block : blocks) {
    const int64_t own = block.size(-1);
    block = pad(reshape(block, withRank(block.shape(), 2)), 1, start, width - start - own);
    start = std::min(start + own, width);
  }
  return concat(blocks, 0);
}

static Tensor cartesianProduct(Node &n) {
  SmallVector<Tensor> columns = n.tensors("tensors");
  const Shape sizes(llvm::map_range(columns, [](const Tensor &x) { return x.numElements(); }));
  for (auto [dim, column] : llvm::enumerate(columns)) {
    const Tensor runs = repeatEach(column, 0, boundedProduct(ArrayRef(sizes).drop_front(dim + 1)));
    column = unsqueeze(tile(runs, 0, boundedProduct(ArrayRef(sizes).take_front(dim))), 1);
  }
  return columns.size() == 1 ? flatten(columns[0], 0, 1) : concat(columns, 1);
}

void addJoiningOperators(OperatorTable &table) {
  table.add("cat concat concatenate",
            [](Node &n) { return cat(n.tensors("tensors"), n.integer("dim", 0)); });
  table.add("stack", stack);
  table.add("hstack", [](Node &n) { return stackWithRank(n, 1, 1); });
  table.add("vstack", [](Node &n) { return stackWithRank(n, 2, 0); });
  table.add("dstack", [](Node &n) { return stackWithRank(n, 3, 2); });
  table.add("column_stack", stackColumns);
  table.add("block_diag", blockDiagonal);
  table.add("cartesian_prod", cartesianProduct);
  table.add("atleast_1d atleast_1d.Sequence", [](Node &n) { return atLeast(n, 1); });
  table.add("atleast_2d atleast_2d.Sequence", [](Node &n) { return atLeast(n, 2); });
  table.add("atleast_3d atleast_3d.Sequence", [](Node &n) { return atLeast(n, 3); });
}

} // namespace kerf::pt2
