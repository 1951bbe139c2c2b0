// How a scatter's table is shared among threads. A task owns a block of it, and walks all the
// indices in order, so each element gets the same bits however the table is cut.

#ifndef KERF_LIB_RUNTIME_CPU_CALLS_TABLEBLOCKS_H
#define KERF_LIB_RUNTIME_CPU_CALLS_TABLEBLOCKS_H

#include "Workers.h"

#include <algorithm>

namespace kerf::rt {

/// Runs a `Scatter` or a `ScatterAdd`. `start(first, count)` gives elements of the result the value
/// that they have before any update.
template <typename Combine, typename Call, typename Start>
Status scatterByBlocks(const Call &op, char *arena, Workers &workers, bool isInPlace, Start start) {
  using T = Combine::Element;
  // Narrower strips would spend their time on the indices.
  constexpr int64_t narrowestStrip = 256;
  // What moving one element from memory costs, in arithmetic operations.
  constexpr double operationsPerElement = 32;
  // Small entries of the batch share a task, of about this many elements.
  constexpr int64_t elementsPerTask = 1 << 13;

  const int64_t count = op.count, width = op.width;
  const int64_t threads = workers.worthwhile(operationsPerElement * op.batch *
                                             ((isInPlace ? 0 : op.rows) + count) * width);
  // Columns are cut before rows: strips take equally long even if one row gets every update.
  const int64_t blocks = ceilDiv(threads, op.batch);
  const int64_t strip = ceilDiv(ceilDiv(width, blocks), narrowestStrip) * narrowestStrip;
  const int64_t strips = ceilDiv(width, strip);
  // Every band reads all the indices, which is most of the work if the updates are single numbers.
  const int64_t mostBands = std::max<int64_t>(1, (op.rows + count) * width / (2 * count + 1));
  const int64_t band = ceilDiv(op.rows, std::min(mostBands, ceilDiv(blocks, strips)));
  const int64_t bands = ceilDiv(op.rows, band);
  const int64_t group = ceilDiv(elementsPerTask, (op.rows + count) * width);

  const auto run = [&](int64_t entry, int64_t firstRow, int64_t firstColumn) {
    const int64_t rows = std::min(band, op.rows - firstRow);
    const int64_t columns = std::min(strip, width - firstColumn);
    const int64_t corner = (entry * op.rows + firstRow) * width + firstColumn;
    if (columns == width)
      start(corner, rows * width);
    else
      for (int64_t row = 0; row < rows; ++row)
        start(corner + row * width, columns);

    const auto *indices = reinterpret_cast<int64_t *>(arena + op.indices) + entry * count;
    const T *updates =
        reinterpret_cast<T *>(arena + op.updates) + entry * count * width + firstColumn;
    T *out = reinterpret_cast<T *>(arena + op.out) + corner;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t row = uint64_t(indices[i]) - firstRow;
      if (row >= uint64_t(rows))
        continue;
      T *old = out + row * width;
      if (width == 1)
        *old = Combine::apply(*old, updates[i]);
      else
        std::transform(old, old + columns, updates + i * width, old,
                       [](T a, T b) { return Combine::apply(a, b); });
    }
  };
  return workers.forEach(
      ceilDiv(op.batch, group) * bands * strips, threads, [&](int64_t task, Scratch &) {
        const int64_t first = task / strips / bands * group;
        for (int64_t entry = first; entry < std::min(first + group, op.batch); ++entry)
          run(entry, task / strips % bands * band, task % strips * strip);
        return Status();
      });
}

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_CALLS_TABLEBLOCKS_H
