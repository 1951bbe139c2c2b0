// Operators that read or write at positions that a tensor gives.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

namespace kerf::pt2 {

using namespace nn;

namespace {

/// The subscript of `x[:, i, j]`.
struct Subscript {
  Shape dims;
  SmallVector<Tensor> indices;

  /// As in NumPy, the indices' dimensions go first unless the indexed dimensions are adjacent.
  int64_t position() const {
    return !dims.empty() && dims.back() - dims.front() + 1 == std::ssize(dims) ? dims.front() : 0;
  }
};

} // namespace

static Subscript subscriptOf(Node &n) {
  Subscript subscript;
  Tensor x = n.self();
  for (auto [dim, index] : llvm::enumerate(n.optionalTensors("indices"))) {
    if (!index)
      continue;
    if (index->isBool() || (*index && index->element().isInteger(16)))
      n.fail("indexing with a mask gives a shape that depends on the data",
             "use torch.where or masked_fill instead");
    subscript.dims.push_back(dim);
    subscript.indices.push_back(wrapIndex(*index, x.size(dim)));
  }
  return subscript;
}

static Tensor indexPut(Node &n) {
  Tensor x = n.self(), values = convert(n.tensor("values"), x.element());
  bool adds = n.flag("accumulate");
  // x[:, mask] = number is a select.
  SmallVector<std::optional<Tensor>> given = n.optionalTensors("indices");
  auto isGiven = [](const std::optional<Tensor> &index) { return index.has_value(); };
  auto *mask = llvm::find_if(given, isGiven);
  if (llvm::count_if(given, isGiven) == 1 && (*mask)->isBool() && values.numElements() == 1) {
    Shape aligned = (*mask)->shape();
    aligned.resize(std::max((*mask)->rank(), x.rank() - (mask - given.begin())), 1);
    values = reshape(values, {});
    return where(reshape(**mask, aligned), adds ? x + values : values, x);
  }
  Subscript subscript = subscriptOf(n);
  return putAt(x, subscript.dims, subscript.indices, subscript.position(), values,
               adds ? Write::Add : Write::Replace);
}

/// Cuts `x` to the sizes of `index`, apart from `skipped`.
static Tensor cutToIndex(Tensor x, const Tensor &index, std::optional<int64_t> skipped) {
  for (int64_t dim : llvm::seq(index.rank()))
    if (dim != skipped)
      x = slice(x, dim, 0, index.size(dim));
  return x;
}

static Tensor gather(Node &n) {
  n.ignore("sparse_grad");
  Tensor x = n.self(), index = n.tensor("index");
  int64_t dim = n.integer("dim");
  return takeAlong(cutToIndex(x, index, x.axis(dim)), dim, checkIndex(index, x.size(dim)));
}

static Tensor takeAlongDim(Node &n) {
  Tensor x = n.self(), index = n.tensor("indices");
  if (!n.has("dim"))
    return take(flatten(x, 0, -1), 0, checkIndex(flatten(index, 0, -1), x.numElements()));
  std::optional<int64_t> dim = x.axis(n.integer("dim"));
  if (!dim || index.rank() != x.rank())
    return n.fail("index " + index.str() + " does not fit " + x.str());
  Shape tableShape = x.shape(), indexShape = index.shape();
  for (int64_t other : llvm::seq(x.rank()))
    if (other != *dim)
      tableShape[other] = indexShape[other] =
          x.size(other) == 1 ? index.size(other) : x.size(other);
  return takeAlong(broadcastTo(x, tableShape), *dim,
                   broadcastTo(wrapIndex(index, x.size(*dim)), indexShape));
}

void addIndexingOperators(OperatorTable &table) {
  table.add("embedding", [](Node &n) {
    n.ignore("sparse");
    if (n.flag("scale_grad_by_freq"))
      return n.fail("scale_grad_by_freq is not implemented", "export the embedding without it");
    int64_t paddingRow = n.integer("padding_idx", -1);
    return embedding(n.tensor("weight"), n.tensor("indices"),
                     paddingRow < 0 ? std::nullopt : std::optional(paddingRow));
  });
  table.add("index.Tensor _unsafe_index.Tensor", [](Node &n) {
    Subscript subscript = subscriptOf(n);
    return lookUp(n.self(), subscript.dims, subscript.indices, subscript.position());
  });
  table.add("index_select", [](Node &n) {
    int64_t dim = n.integer("dim");
    return take(n.self(), dim, checkIndex(flatten(n.tensor("index"), 0, -1), n.self().size(dim)));
  });
  table.add("take", [](Node &n) {
    return take(flatten(n.self(), 0, -1), 0, wrapIndex(n.tensor("index"), n.self().numElements()));
  });
  table.add("gather", gather);
  table.add("take_along_dim", takeAlongDim);

  table.add("index_put", indexPut);
}

} // namespace kerf::pt2
