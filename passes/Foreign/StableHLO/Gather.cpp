// Reading slices at computed places. A place that is known gives a plain slice, and all the others
// of one op give one kerf.gather.

#include "Indices.h"

namespace kerf::hlo {

Tensor clampStart(const Tensor &start, int64_t last) {
  const Core core = coreOf(start);
  if (last <= 0)
    return fullLike(start, 0);
  if (std::optional<Number> known = numberOf(start))
    return fullLike(start, std::clamp<int64_t>(known->integer(), 0, last));
  return expand({clamp(core.tensor, 0, last), core.dims}, start.shape());
}

Tensors componentsOf(const Tensor &indices, int64_t vectorDim) {
  if (vectorDim == indices.rank())
    return {indices};
  Tensors components;
  for (int64_t index : llvm::seq(std::min(indices.size(vectorDim), limits::rank + 1)))
    components.push_back(dropDims(sliceOf(indices, vectorDim, index, 1), vectorDim));
  return components;
}

Tensor readWindows(const Tensor &input, ArrayRef<WindowRead> reads, ArrayRef<int64_t> shape) {
  if (!input || input.isEmpty())
    return input.fail("the empty " + input.str() + " has no element to read");
  ModelBuilder &model = input.builder();
  Tensor table = input;
  Shape unitDims, resultDims;
  SmallVector<Core> indices;
  std::string spec;
  auto letterOf = [](int64_t dim) { return char('a' + dim); };
  for (auto [dim, read] : llvm::enumerate(reads)) {
    const int64_t size = read.resultDim ? shape[*read.resultDim] : 1;
    const std::optional<Number> known = read.start ? numberOf(read.start->tensor) : Number(0);
    if (known) {
      table = sliceOf(table, dim, known->integer(), size);
      if (!read.resultDim) {
        unitDims.push_back(dim);
        continue;
      }
      spec += letterOf(*read.resultDim);
      resultDims.push_back(*read.resultDim);
      continue;
    }
    Core index = coreOf(read.start->tensor);
    for (int64_t &inner : index.dims)
      inner = read.start->dims[inner];
    if (size > 1) {
      index.tensor = unsqueeze(index.tensor, -1) + model.arange(size);
      index.dims.push_back(*read.resultDim);
    }
    spec += char('A' + dim);
    resultDims.append(index.dims);
    indices.push_back(index);
  }
  table = dropDims(table, unitDims);
  if (indices.empty())
    return expand({table, resultDims}, shape);

  llvm::sort(resultDims);
  resultDims.erase(llvm::unique(resultDims), resultDims.end());
  SmallVector<Value> values;
  for (const Core &index : indices) {
    spec += ',';
    llvm::append_range(spec, llvm::map_range(index.dims, letterOf));
    values.push_back(index.tensor.value());
  }
  spec += "->";
  llvm::append_range(spec, llvm::map_range(resultDims, letterOf));
  const Shape sizes(llvm::map_range(resultDims, [&](int64_t dim) { return shape[dim]; }));
  const Tensor found = model.emit(sizes, table.element(), [&](TensorBuilder &ops) {
    return ops.gather(spec, table.value(), values);
  });
  return expand({found, resultDims}, shape);
}

static Tensor gather(Node &n) {
  const Tensor table = n.operand(0), indices = n.operand(1);
  const foreign::Fields numbers = n.fields("dimension_numbers", "gather");
  const ArrayRef<int64_t> offsetDims = numbers.list("offset_dims");
  const ArrayRef<int64_t> indexed = numbers.list("start_index_map");
  const ArrayRef<int64_t> tableBatch = numbers.list("operand_batching_dims");
  const ArrayRef<int64_t> indexBatch = numbers.list("start_indices_batching_dims");
  const int64_t vectorDim = numbers.integer("index_vector_dim"), rank = n.shape().size();
  const Shape sizes = n.integers("slice_sizes", table.rank());
  auto joined = [](ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
    return llvm::to_vector_of<int64_t, 6>(llvm::concat<const int64_t>(a, b));
  };
  const Shape collapsed = joined(numbers.list("collapsed_slice_dims"), tableBatch);
  if (!n.checkDims("offset_dims", offsetDims, rank) ||
      !n.checkDims("collapsed_slice_dims", collapsed, table.rank()) ||
      !n.checkDims("start_index_map", joined(indexed, tableBatch), table.rank()) ||
      !n.checkDims("start_indices_batching_dims", indexBatch, indices.rank()) ||
      !n.checkDims("index_vector_dim", joined(indexBatch, vectorDim), indices.rank() + 1))
    return {};

  const Tensors starts = componentsOf(indices, vectorDim);
  Shape batchDims, batchShape = indices.shape();
  if (vectorDim < indices.rank())
    batchShape.erase(batchShape.begin() + vectorDim);
  for (int64_t dim : llvm::seq(rank))
    if (!llvm::is_contained(offsetDims, dim))
      batchDims.push_back(dim);
  auto sizeOf = [&](int64_t dim) { return n.shape()[dim]; };
  if (!n.require(rank <= limits::rank && starts.size() == indexed.size() &&
                     tableBatch.size() == indexBatch.size() &&
                     std::ssize(offsetDims) + std::ssize(collapsed) == table.rank() &&
                     Shape(llvm::map_range(batchDims, sizeOf)) == batchShape,
                 "its dimension numbers do not fit its tensors"))
    return {};

  SmallVector<WindowRead> reads(table.rank());
  const int64_t *offsetDim = offsetDims.begin();
  for (auto [dim, read] : llvm::enumerate(reads)) {
    if (!llvm::is_contained(collapsed, int64_t(dim)))
      read.resultDim = *offsetDim++;
    n.require(sizes[dim] <= table.size(dim) &&
                  (!read.resultDim || sizeOf(*read.resultDim) == sizes[dim]),
              "its slice sizes do not fit its tensors");
  }
  for (auto [dim, indexDim] : llvm::zip_equal(tableBatch, indexBatch)) {
    reads[dim].resultDim = batchDims[indexDim - (indexDim > vectorDim ? 1 : 0)];
    n.require(table.size(dim) == indices.size(indexDim), "its batching dimensions differ in size");
  }
  for (auto [dim, start] : llvm::zip_equal(indexed, starts))
    reads[dim].start = {clampStart(toIndex(start, n.isUnsigned(1)),
                                   table.size(dim) - std::max<int64_t>(sizes[dim], 1)),
                        batchDims};
  return n.model.failed() ? Tensor() : readWindows(table, reads, n.shape());
}

static Tensor dynamicSlice(Node &n) {
  const Tensor x = n.operand(0);
  const Shape sizes = n.integers("slice_sizes", x.rank());
  SmallVector<WindowRead> reads;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    const Tensor start = n.index(dim + 1);
    if (!n.require(start.rank() == 0 && size > 0 && size <= x.size(dim),
                   "its slice does not fit its operand"))
      return {};
    reads.push_back({dim, Core{clampStart(start, x.size(dim) - size), {}}});
  }
  return readWindows(x, reads, sizes);
}

void addGatherOperators(OperatorTable &table) {
  table.add("gather", gather, Halves::Linear);
  table.add("dynamic_slice", dynamicSlice, Halves::Linear);
}

} // namespace kerf::hlo
