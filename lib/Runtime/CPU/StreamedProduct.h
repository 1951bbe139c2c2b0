// The product of a few rows with a large matrix, which memory bounds. The matrix is read once,
// where it lies, and is widened in registers.

#ifndef KERF_LIB_RUNTIME_CPU_STREAMEDPRODUCT_H
#define KERF_LIB_RUNTIME_CPU_STREAMEDPRODUCT_H

#include "Panel.h"

namespace kerf::rt {

/// With more rows than this, a BLAS earns back what it spends on packing.
constexpr int64_t mostStreamedRows = 32;

/// Whether the terms of one sum are adjacent in `weights`, as in a matrix of [out, in].
inline bool hasAdjacentTerms(const Matrix &weights) {
  return weights.columns == 1 ? weights.rowStride == 1 : weights.columnStride != 1;
}

/// sum += lhs . weights, on the calling thread. `weights` is F32, BF16 or F16, and row-major or
/// column-major. The padding of `lhs` is 0. An element's bits do not depend on which other rows and
/// columns are computed with it.
void addStreamed(const Panel &lhs, const Matrix &weights, const Panel &sum);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_STREAMEDPRODUCT_H
