// Each task streams a piece of the weights that is as nearly contiguous as can be. For [out, in]
// that is a block of the result's columns. For [in, out] such a block would be short runs of every
// row, so the sum is cut into slabs too. The shape alone decides those, and whichever task is the
// last of its block adds them, in their order.

#include "ThinMatmul.h"

#include "StreamedProduct.h"

#include <algorithm>
#include <numeric>

namespace kerf::rt {
namespace {

/// A task goes over its copy of the rows, or over its sums, again and again. Each of the two has at
/// most this many floats, to stay in the second cache.
constexpr int64_t mostFloats = 64 << 10;

struct Cuts {
  int64_t slabs = 1, depth; ///< Along the sum.
  int64_t across, columns;  ///< Along the result's columns.

  Cuts(const Matrix &rhs, int64_t batch, int64_t rows, int64_t tasks, int64_t width) {
    constexpr int64_t leastDepth = 192, mostSlabs = 8;
    if (!hasAdjacentTerms(rhs))
      slabs = std::clamp<int64_t>(
          std::min(rhs.rows / leastDepth, mostFloats / (batch * rows * rhs.columns)), 1, mostSlabs);
    depth = ceilDiv(rhs.rows, slabs);
    across = ceilDiv(tasks, batch * slabs);
    // Whole rows stream best, so they are cut no more than gives each worker as many tasks.
    if (!hasAdjacentTerms(rhs))
      across = std::min(across, width / std::gcd(width, batch * slabs));
    across = std::max(across, ceilDiv(rows * rhs.columns, mostFloats));
    const int64_t multiple = hasAdjacentTerms(rhs) ? maxLanes : 4 * maxLanes;
    columns = ceilDiv(rhs.columns, across * multiple) * multiple;
    across = ceilDiv(rhs.columns, columns);
  }
};

/// Long tasks keep the prefetching going, and several for each worker even out their speeds.
int64_t tasksFor(double bytes, int64_t width) {
  constexpr double leastBytes = 256 << 10, mostPerWorker = 8;
  return width == 1 ? 1
                    : width * int64_t(std::clamp(bytes / width / leastBytes, 1.0, mostPerWorker));
}

} // namespace

Status multiplyThin(int64_t batch, const std::function<MatmulOperands(int64_t)> &operandsOf,
                    Workers &workers) {
  const MatmulOperands shape = operandsOf(0);
  const int64_t rows = shape.out.rows;
  const double weights = double(batch) * shape.rhs.rows * shape.rhs.columns;
  const double bytes = weights * byteWidth(shape.rhs.dtype);
  const int64_t width =
      std::max(workers.worthwhileToRead(bytes), workers.worthwhile(2 * rows * weights));
  const Cuts cuts(shape.rhs, batch, rows, tasksFor(bytes, width), width);

  const int64_t blocks = batch * cuts.across, sumFloats = rows * cuts.columns;
  const int64_t mostTerms = padded(mostFloats / rows);
  const bool hasSlabs = cuts.slabs > 1;
  KERF_LET(partials, workers.shared().floats(hasSlabs ? blocks * cuts.slabs * sumFloats : 0));
  std::vector<std::atomic<int64_t>> finished(hasSlabs ? blocks : 0);

  return workers.forEach(blocks * cuts.slabs, width, [&](int64_t task, Scratch &scratch) -> Status {
    const int64_t block = task / cuts.slabs, slab = task % cuts.slabs;
    const int64_t column = block % cuts.across * cuts.columns;
    const MatmulOperands own = operandsOf(block / cuts.across);
    const Matrix out = own.out.block(0, column, rows, cuts.columns);
    float *copy = nullptr, *sums = nullptr;
    KERF_TRY(carve(scratch,
                   {{copy, rows * padded(std::min(cuts.depth, mostTerms))}, {sums, sumFloats}}));

    const Panel sum = own.addend && slab == 0
                          ? Panel::load(own.addend->block(0, column, rows, cuts.columns), sums)
                          : Panel::zeros(sums, rows, out.columns);
    const int64_t end = std::min((slab + 1) * cuts.depth, own.lhs.columns);
    for (int64_t term = slab * cuts.depth; term < end; term += mostTerms) {
      const int64_t terms = std::min(mostTerms, end - term);
      addStreamed(Panel::load(own.lhs.block(0, term, rows, terms), copy),
                  own.rhs.block(term, column, terms, cuts.columns), sum);
    }

    if (hasSlabs) {
      float *first = partials + block * cuts.slabs * sumFloats;
      std::copy_n(sums, rows * sum.stride, first + slab * sumFloats);
      if (++finished[block] < cuts.slabs)
        return {};
      std::copy_n(first, rows * sum.stride, sums);
      for (int64_t next = 1; next < cuts.slabs; ++next)
        sum.add({first + next * sumFloats, rows, out.columns});
    }
    if (out.columnStride == 1)
      sum.store(out);
    else
      copyMatrix(sum.matrix().transposed(), out.transposed());
    return {};
  });
}

} // namespace kerf::rt
