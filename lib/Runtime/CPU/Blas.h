// Single-threaded matrix products, by oneDNN.

#ifndef KERF_LIB_RUNTIME_CPU_BLAS_H
#define KERF_LIB_RUNTIME_CPU_BLAS_H

#include "kerf/Formats/DType.h"
#include "kerf/Support/Result.h"

namespace kerf::rt {

/// A view of a matrix of any float type. Strides count elements.
struct Matrix {
  char *data;
  DType dtype;
  int64_t rows, columns;
  int64_t rowStride, columnStride;

  static Matrix dense(float *data, int64_t rows, int64_t columns) {
    return {reinterpret_cast<char *>(data), DType::F32, rows, columns, columns, 1};
  }
  char *at(int64_t row, int64_t column) const {
    return data + (row * rowStride + column * columnStride) * byteWidth(dtype);
  }
  /// The block is cut short at the matrix's edges.
  Matrix block(int64_t row, int64_t column, int64_t maxRows, int64_t maxColumns) const;
  Matrix transposed() const { return {data, dtype, columns, rows, columnStride, rowStride}; }
};

/// Copies and converts. The columns of `to` are adjacent.
void copyMatrix(const Matrix &from, const Matrix &to);

/// The floats between two rows or columns of a panel, which then fall in different sets of a cache.
constexpr int64_t panelGap = 16;

/// An F32 copy of `matrix` that `gemm` can read. `panel` has room for the gaps either way.
Matrix copyToPanel(const Matrix &matrix, float *panel);

/// Loads oneDNN, and readies the calling thread to run it alone.
Status enterDnnl();
/// A function of oneDNN, once `enterDnnl` has succeeded.
void *findInDnnl(const char *name);

/// Loads the library and has it generate its code, which the first `gemm` would otherwise do.
Status loadBlas();

/// out = alpha * lhs . rhs + beta * out, in F32, on the calling thread. Any number of threads may
/// call it at once. The columns of `out` are adjacent; with beta 0 it is not read.
Status gemm(float alpha, const Matrix &lhs, const Matrix &rhs, float beta, const Matrix &out);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_BLAS_H
