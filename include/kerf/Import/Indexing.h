// Reading and writing at computed positions.
//
// Nothing here checks the value of an index: one outside the tensor reads zero and writes nothing.
// Pass the model's own indices through `checkIndex` or `wrapIndex` first.

#ifndef KERF_IMPORT_INDEXING_H
#define KERF_IMPORT_INDEXING_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// `index` as i64. The run fails if an element is outside [0, size).
Tensor checkIndex(const Tensor &index, int64_t size);
/// The same, except that a negative index counts from the end.
Tensor wrapIndex(const Tensor &index, int64_t size);

/// Looks up `dims`, which ascend, with one index tensor each. These are broadcast together, and
/// their shape is inserted at `position` among the table's other dimensions.
Tensor lookUp(const Tensor &table, ArrayRef<int64_t> dims, ArrayRef<Tensor> indices,
              int64_t position);
/// Replaces `dim` with the dimensions of `index`.
Tensor take(const Tensor &table, int64_t dim, const Tensor &index);
/// The rows of `table`. This one does check `ids`.
Tensor embedding(const Tensor &table, const Tensor &ids);
/// `torch.gather`. Apart from `dim`, `index` has the table's shape.
Tensor takeAlong(const Tensor &table, int64_t dim, const Tensor &index);

Tensor flip(const Tensor &x, int64_t dim);
/// Removes both dimensions and appends their diagonal. Elements have `column - row == offset`.
Tensor diagonal(const Tensor &x, int64_t rowDim, int64_t columnDim, int64_t offset = 0);

/// How an update meets the element that it goes to. Of several replacements, the last wins.
enum class Write { Replace, Add, Multiply, Min, Max };

/// `torch.scatter`. Apart from `dim`, `source` is no larger than `base`, and `index` broadcasts to
/// `source`.
Tensor scatter(const Tensor &base, int64_t dim, const Tensor &index, const Tensor &source,
               Write write);
/// Writes `source` to the elements that `lookUp` would read.
Tensor putAt(const Tensor &base, ArrayRef<int64_t> dims, ArrayRef<Tensor> indices, int64_t position,
             const Tensor &source, Write write);

/// The dimension numbers of `stablehlo.scatter`.
struct ScatterDims {
  Shape updateWindowDims, insertedWindowDims, inputBatchingDims, indicesBatchingDims,
      scatterDimsToOperandDims;
  int64_t indexVectorDim = 0;
};

/// `stablehlo.scatter`. As in XLA, a window that lies partly outside `base` is dropped whole.
Tensor scatterWindows(const Tensor &base, const Tensor &indices, const Tensor &updates,
                      const ScatterDims &dims, Write write);

} // namespace kerf::nn

#endif // KERF_IMPORT_INDEXING_H
