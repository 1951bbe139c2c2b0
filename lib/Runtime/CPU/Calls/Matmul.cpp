#include "LibraryCalls.h"
#include "StreamedProduct.h"
#include "ThinMatmul.h"

#include <algorithm>
#include <numeric>

namespace kerf::rt {
namespace {

/// Of a panel of the result, and of the sum. Each copied element is used in 512 multiplications.
constexpr int64_t panelSide = 512, panelDepth = 256;

/// Workers' blocks start at multiples of this, so that they are whole vectors.
constexpr int64_t blockMultiple = 16;

MatmulOperands operandsOf(const Matmul &op, char *arena, int64_t batch) {
  auto matrixOf = [&](DType dtype, const Strided &view, int64_t rows, int64_t columns) -> Matrix {
    char *data = arena + view.offset + batch * view.strides[0] * byteWidth(dtype);
    return {data, dtype, rows, columns, view.strides[1], view.strides[2]};
  };
  return {matrixOf(op.dtype, op.lhs, op.m, op.k), matrixOf(op.dtype, op.rhs, op.k, op.n),
          matrixOf(op.outType(), op.out, op.m, op.n),
          op.addend ? std::optional(matrixOf(op.outType(), *op.addend, op.m, op.n)) : std::nullopt};
}

/// Lowering may put the weights on the left. The result is then stored a few elements at a time,
/// which only a long sum hides.
bool hasFewColumns(const Matmul &op) {
  constexpr int64_t longSum = 128;
  return op.n == 1 || (op.n <= mostStreamedRows && op.k >= longSum);
}

MatmulOperands transposed(const MatmulOperands &all) {
  return {all.rhs.transposed(), all.lhs.transposed(), all.out.transposed(),
          all.addend ? std::optional(all.addend->transposed()) : std::nullopt};
}

/// Whether the steps of a sum along `stride` all fall in one or two sets of the first cache.
bool collides(int64_t stride) { return stride > 0 && stride % 512 == 0; }

/// oneDNN reads the operands of a narrow product where they lie, and at half its speed if they
/// collide. A copy costs less, unless there is too little to multiply it by.
bool needsPanels(const Matmul &op, int64_t rows, int64_t columns) {
  const int64_t narrow = std::min(rows, columns);
  return isHalf(op.dtype) || (op.dtype == DType::F32 && narrow >= 64 && narrow <= panelSide &&
                              (collides(op.lhs.strides[2]) || collides(op.rhs.strides[1])));
}

/// A 16-bit `out` is rounded once, after the whole sum.
Status multiplyInPanels(const Matrix &lhs, const Matrix &rhs, bool adds, const Matrix &out,
                        Scratch &scratch) {
  const int64_t depth = std::min(lhs.columns, panelDepth);
  const int64_t lhsFloats = (out.rows + panelGap) * (depth + panelGap);
  const int64_t rhsFloats = (out.columns + panelGap) * (depth + panelGap);
  const bool rounds = out.dtype != DType::F32;
  KERF_LET(memory, scratch.floats(lhsFloats + rhsFloats + rounds * out.rows * out.columns));
  const Matrix sum =
      rounds ? Matrix::dense(memory + lhsFloats + rhsFloats, out.rows, out.columns) : out;
  auto readable = [](const Matrix &block, int64_t stride, float *panel) {
    return block.dtype != DType::F32 || collides(stride) ? copyToPanel(block, panel) : block;
  };
  if (rounds && adds)
    copyMatrix(out, sum);
  for (int64_t k = 0; k < lhs.columns; k += depth)
    KERF_TRY(gemm(1, readable(lhs.block(0, k, lhs.rows, depth), lhs.columnStride, memory),
                  readable(rhs.block(k, 0, depth, rhs.columns), rhs.rowStride, memory + lhsFloats),
                  adds || k > 0 ? 1 : 0, sum));
  if (rounds)
    copyMatrix(sum, out);
  return {};
}

/// oneDNN has no F64 product. The inner loop follows whichever way `rhs` is stored.
void multiplyDoubles(const Matrix &lhs, const Matrix &rhs, bool adds, const Matrix &out) {
  const auto *b = reinterpret_cast<const double *>(rhs.data);
  for (int64_t i = 0; i < out.rows; ++i) {
    const auto *a = reinterpret_cast<const double *>(lhs.at(i, 0));
    auto *c = reinterpret_cast<double *>(out.at(i, 0));
    if (!adds)
      std::fill_n(c, out.columns, 0);
    if (rhs.columnStride == 1) {
      for (int64_t k = 0; k < rhs.rows; ++k)
        for (int64_t j = 0; j < out.columns; ++j)
          c[j] += a[k * lhs.columnStride] * b[k * rhs.rowStride + j];
    } else {
      for (int64_t j = 0; j < out.columns; ++j)
        for (int64_t k = 0; k < rhs.rows; ++k)
          c[j] += a[k * lhs.columnStride] * b[k * rhs.rowStride + j * rhs.columnStride];
    }
  }
}

} // namespace

template <>
Status runCall(const Matmul &op, char *arena, Workers &workers) {
  if (op.dtype != DType::F64 && (op.m <= mostStreamedRows || hasFewColumns(op)))
    return multiplyThin(
        op.batch,
        [&](int64_t batch) {
          const MatmulOperands all = operandsOf(op, arena, batch);
          return op.m > mostStreamedRows ? transposed(all) : all;
        },
        workers);

  // Every cut makes the BLAS pack an operand again, so cut only until the workers have equal
  // shares.
  int64_t width = workers.worthwhile(2.0 * op.batch * op.m * op.n * op.k);
  int64_t cuts = op.batch >= 8 * width ? 1 : width / std::gcd(width, op.batch);
  int64_t rows = op.m, columns = op.n;
  int64_t &longer = op.m >= op.n ? rows : columns;
  longer = ceilDiv(longer, cuts * blockMultiple) * blockMultiple;
  const bool hasPanels = needsPanels(op, rows, columns);
  if (hasPanels) {
    // An F32 result is summed where it lies, so it may be longer.
    const int64_t longest = op.dtype == DType::F32 ? 4 * panelSide : panelSide;
    rows = std::min(rows, longest);
    columns = std::min(columns, longest);
  }

  int64_t down = ceilDiv(op.m, rows), across = ceilDiv(op.n, columns);
  return workers.forEach(op.batch * down * across, width, [&](int64_t task, Scratch &scratch) {
    int64_t batch = task / across / down, row = task / across % down * rows;
    int64_t column = task % across * columns;
    const MatmulOperands all = operandsOf(op, arena, batch);
    const Matrix lhs = all.lhs.block(row, 0, rows, op.k);
    const Matrix rhs = all.rhs.block(0, column, op.k, columns);
    const Matrix out = all.out.block(row, column, rows, columns);
    const bool adds = op.addend.has_value();
    if (adds && op.addend->offset != op.out.offset)
      copyMatrix(all.addend->block(row, column, rows, columns), out);
    if (hasPanels)
      return multiplyInPanels(lhs, rhs, adds, out, scratch);
    if (op.dtype == DType::F32)
      return gemm(1, lhs, rhs, adds ? 1 : 0, out);
    multiplyDoubles(lhs, rhs, adds, out);
    return Status();
  });
}

} // namespace kerf::rt
