// Small F32 matrices in a thread's working memory, and their products. At the size of attention's
// tiles, a BLAS spends more time on packing its operands than on multiplying them.

#ifndef KERF_LIB_RUNTIME_CPU_PANEL_H
#define KERF_LIB_RUNTIME_CPU_PANEL_H

#include "Blas.h"
#include "Vectors.h"
#include "Workers.h"

#include <initializer_list>
#include <utility>

namespace kerf::rt {

constexpr int64_t padded(int64_t columns) { return ceilDiv(columns, maxLanes) * maxLanes; }

/// Rows are aligned, and padded to whole vectors. Unless it is said to be 0, the padding may hold
/// anything.
struct Panel {
  float *data = nullptr;
  int64_t rows = 0, columns = 0;
  int64_t stride = padded(columns);

  static Panel zeros(float *memory, int64_t rows, int64_t columns);
  /// A copy of a matrix. The padding is 0.
  static Panel load(const Matrix &from, float *memory);
  void store(const Matrix &to) const;

  float *row(int64_t index) const { return data + index * stride; }
  Panel someRows(int64_t first, int64_t count) const {
    return {row(first), count, columns, stride};
  }
  Matrix matrix() const {
    return {reinterpret_cast<char *>(data), DType::F32, rows, columns, stride, 1};
  }

  /// A copy, times `factor`. The padding is 0.
  Panel transposed(float factor, float *memory) const;
  void scaleRows(const float *factors) const;
  void add(const Panel &other) const;
  /// The padding counts too.
  bool isFinite() const;
  /// Writes the dot product of each row with the same row of `other`. Both have a padding of 0.
  void dotRows(const Panel &other, float *dots) const;
};

/// Points each pointer at that many floats of the scratch. The counts are whole vectors.
Status carve(Scratch &scratch, std::initializer_list<std::pair<float *&, int64_t>> parts);

/// lhs . rhs, in `memory`.
Panel multiply(const Panel &lhs, const Panel &rhs, float *memory);

/// sum += weights . values, where `weights` is F32. With `hidesSome`, a weight of 0 hides even an
/// infinity or a NaN.
void addWeighted(const Matrix &weights, const Panel &values, bool hidesSome, const Panel &sum);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_PANEL_H
