// A task owns a block of the result. It clears the block, and then walks all the indices in order,
// so each element's sum is the same however the result is cut.

#include "LibraryCalls.h"

#include <algorithm>

namespace kerf::rt {
namespace {

/// Narrower strips would spend their time on the indices.
constexpr int64_t narrowestStrip = 256;

/// What moving one element from memory costs, in arithmetic operations.
constexpr double operationsPerElement = 32;

struct Block {
  int64_t batch, firstRow, rows, firstColumn, columns;
};

template <typename T>
void scatterInto(const ScatterAdd &op, char *arena, const Block &block) {
  const auto *indices = reinterpret_cast<int64_t *>(arena + op.indices) + block.batch * op.count;
  const T *updates = reinterpret_cast<T *>(arena + op.updates) + block.batch * op.count * op.width +
                     block.firstColumn;
  T *out =
      reinterpret_cast<T *>(arena + op.out) + block.batch * op.rows * op.width + block.firstColumn;

  int64_t endRow = block.firstRow + block.rows;
  for (int64_t row = block.firstRow; row < endRow; ++row)
    std::fill_n(out + row * op.width, block.columns, T(0));
  for (int64_t i = 0; i < op.count; ++i) {
    if (indices[i] < block.firstRow || indices[i] >= endRow)
      continue;
    T *sum = out + indices[i] * op.width;
    std::transform(sum, sum + block.columns, updates + i * op.width, sum, std::plus());
  }
}

} // namespace

template <>
Status runCall(const ScatterAdd &op, char *arena, Workers &workers) {
  if (op.batch == 0 || op.rows == 0 || op.width == 0)
    return {};
  int64_t width =
      workers.worthwhile(operationsPerElement * op.batch * (op.rows + op.count) * op.width);
  // Columns are cut before rows: strips take equally long even if one row gets every update.
  int64_t blocks = ceilDiv(width, op.batch);
  int64_t columns = ceilDiv(ceilDiv(op.width, blocks), narrowestStrip) * narrowestStrip;
  int64_t strips = ceilDiv(op.width, columns);
  int64_t rows = ceilDiv(op.rows, ceilDiv(blocks, strips));
  int64_t bands = ceilDiv(op.rows, rows);
  return workers.forEach(op.batch * bands * strips, width, [&](int64_t task, Scratch &) {
    int64_t firstRow = task / strips % bands * rows, firstColumn = task % strips * columns;
    Block block{task / strips / bands, firstRow, std::min(rows, op.rows - firstRow), firstColumn,
                std::min(columns, op.width - firstColumn)};
    (op.dtype == DType::F32 ? scatterInto<float> : scatterInto<double>)(op, arena, block);
    return Status();
  });
}

} // namespace kerf::rt
