#include "StreamedProduct.h"

#include "Widening.h"

#include <algorithm>

namespace kerf::rt {
namespace {

/// A block holds this many vectors of weights in registers, and their sums for a few rows.
constexpr int blockVectors = 4;
constexpr int64_t lineBytes = 64;

/// The order in which blocks take the stored rows of the weights, several side by side. One core
/// reads fastest from a few long streams, so a block of a large matrix takes a row from each of a
/// few equal pieces. A small matrix is too short for that, and its blocks take neighbouring rows.
struct Walk {
  int64_t blocks;
  int64_t step, spread; ///< In rows: from one block to the next, and between the rows of a block.
  /// In bytes, from a line that is read to the one that is prefetched. That runs past the matrix,
  /// where the caller's next one often lies.
  int64_t ahead;

  /// Only `ahead` depends on the number of columns, which differs with the number of threads.
  Walk(const Matrix &stored, int64_t width, int64_t blockRows)
      : blocks(ceilDiv(stored.rows, blockRows)) {
    constexpr int64_t largeBytes = 128 << 10, aheadInStream = 2048;
    const int64_t stride = stored.rowStride * width, rowBytes = stored.columns * width;
    const bool isLarge = stored.rows * stride >= largeBytes;
    step = isLarge ? 1 : blockRows;
    spread = isLarge ? blocks : 1;
    ahead = isLarge && stride == rowBytes
                ? aheadInStream
                : ceilDiv(aheadInStream, std::max(rowBytes, lineBytes)) * step * stride;
  }
};

/// Into the second cache, which can wait for many more lines at once than the first.
KERF_INLINE inline void prefetch(const char *line) { __builtin_prefetch(line, 0, 2); }

/// Calls `block<rows>(row)` until `count` rows are covered, in blocks of up to `most`.
template <int most>
KERF_INLINE inline void coverRows(int64_t row, int64_t count, const auto &block) {
  for (; row + most <= count; row += most)
    block.template operator()<most>(row);
  if constexpr (most > 1)
    coverRows<most - 1>(row, count, block);
}

/// AVX-512 has 32 registers, and the others 16.
template <int lanes>
constexpr int registerRows = lanes == 16 ? 4 : 2;

/// `into` becomes the sums of its neighbouring lanes, followed by those of `other`.
template <int... lane>
KERF_INLINE inline void addPairs(Floats<sizeof...(lane)> &into,
                                 const Floats<sizeof...(lane)> &other,
                                 std::integer_sequence<int, lane...> /*lanes*/) {
  into = __builtin_shufflevector(into, other, 2 * lane...) +
         __builtin_shufflevector(into, other, 2 * lane + 1 ...);
}

/// For weights of [out, in]: each sum runs along the lanes, which are added at the end.
template <DType type, int lanes>
struct DotProducts {
  using Load = Widening<type, lanes>;
  Panel lhs, sum;
  Matrix weights;
  Walk walk = {weights.transposed(), Load::width, blockVectors};

  template <int rows>
  KERF_INLINE void block(int64_t row, int64_t column, const char *const *starts) const {
    Floats<lanes> sums[rows][blockVectors] = {};
    auto addTerms = [&](int64_t term, const auto &load) KERF_INLINE {
#pragma GCC unroll 4
      for (int v = 0; v < blockVectors; ++v) {
        Floats<lanes> weight;
        load(starts[v] + term * Load::width, weight);
#pragma GCC unroll 4
        for (int r = 0; r < rows; ++r)
          sums[r][v] += vectorAt<lanes>(lhs.row(row + r) + term) * weight;
      }
    };
    auto whole = [](const char *from, Floats<lanes> &to) KERF_INLINE { Load::load(from, to); };

    constexpr int64_t lineTerms = lineBytes / Load::width;
    int64_t term = 0;
    for (; term + lineTerms <= lhs.columns; term += lineTerms) {
#pragma GCC unroll 4
      for (int v = 0; v < blockVectors; ++v)
        prefetch(starts[v] + term * Load::width + walk.ahead);
#pragma GCC unroll 2
      for (int64_t within = 0; within < lineTerms; within += lanes)
        addTerms(term + within, whole);
    }
    for (; term + lanes <= lhs.columns; term += lanes)
      addTerms(term, whole);
    if (term < lhs.columns)
      addTerms(term, [&](const char *from, Floats<lanes> &to)
                         KERF_INLINE { Load::loadFirst(from, lhs.columns - term, to); });

    constexpr auto eachLane = std::make_integer_sequence<int, lanes>();
#pragma GCC unroll 4
    for (int r = 0; r < rows; ++r) {
      Floats<lanes> &total = sums[r][0];
      addPairs(total, sums[r][1], eachLane);
      addPairs(sums[r][2], sums[r][3], eachLane);
      addPairs(total, sums[r][2], eachLane);
#pragma GCC unroll 2
      for (int left = lanes; left > blockVectors; left /= 2)
        addPairs(total, total, eachLane);
#pragma GCC unroll 4
      for (int v = 0; v < blockVectors; ++v)
        if (const int64_t own = column + v * walk.spread; own < weights.columns)
          sum.row(row + r)[own] += total[v];
    }
  }

  KERF_INLINE void run() const {
    const int64_t stride = weights.columnStride * Load::width;
    for (int64_t column = 0; column < walk.blocks * walk.step; column += walk.step) {
      // Past the last column, the last is computed again, and is dropped.
      const char *starts[blockVectors];
#pragma GCC unroll 4
      for (int v = 0; v < blockVectors; ++v)
        starts[v] = weights.data + std::min(column + v * walk.spread, weights.columns - 1) * stride;
      coverRows<registerRows<lanes>>(0, lhs.rows, [&]<int rows>(int64_t row) KERF_INLINE {
        block<rows>(row, column, starts);
      });
    }
  }
};

/// For weights of [in, out]: each sum keeps to one lane, and takes its terms as the walk gives
/// them.
template <DType type, int lanes>
struct ScaledRows {
  using Load = Widening<type, lanes>;
  static constexpr int64_t blockTerms = 8;
  Panel lhs, sum;
  Matrix weights;
  Walk walk = {weights, Load::width, blockTerms};

  template <int rows, int vectors, bool isCut>
  KERF_INLINE void block(int64_t row, int64_t column, int64_t first, int64_t end) const {
    Floats<lanes> sums[rows][vectors];
#pragma GCC unroll 16
    for (int64_t i = 0; i < int64_t{rows} * vectors; ++i)
      sums[i / vectors][i % vectors] =
          vectorAt<lanes>(sum.row(row + i / vectors) + column + i % vectors * lanes);
    for (int64_t term = first; term < end; term += walk.spread) {
      const char *start = weights.data + (term * weights.rowStride + column) * Load::width;
#pragma GCC unroll 4
      for (int64_t v = 0; v < vectors; ++v) {
        const int64_t at = v * lanes * Load::width;
        if (at % lineBytes == 0)
          prefetch(start + at + walk.ahead);
        Floats<lanes> weight;
        if constexpr (isCut)
          Load::loadFirst(start, weights.columns - column, weight);
        else
          Load::load(start + at, weight);
#pragma GCC unroll 4
        for (int r = 0; r < rows; ++r)
          sums[r][v] += lhs.row(row + r)[term] * weight;
      }
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < int64_t{rows} * vectors; ++i)
      vectorAt<lanes>(sum.row(row + i / vectors) + column + i % vectors * lanes) =
          sums[i / vectors][i % vectors];
  }

  KERF_INLINE void run() const {
    constexpr int64_t blockColumns = int64_t{blockVectors} * lanes;
    for (int64_t first = 0; first < walk.blocks * walk.step; first += walk.step) {
      const int64_t end = std::min(first + blockTerms * walk.spread, weights.rows);
      int64_t column = 0;
      auto strip = [&]<int vectors, bool isCut, int most>() KERF_INLINE {
        coverRows<most>(0, lhs.rows, [&]<int rows>(int64_t row) KERF_INLINE {
          block<rows, vectors, isCut>(row, column, first, end);
        });
      };
      for (; column + blockColumns <= weights.columns; column += blockColumns)
        strip.template operator()<blockVectors, false, registerRows<lanes>>();
      for (; column + lanes <= weights.columns; column += lanes)
        strip.template operator()<1, false, 2>();
      if (column < weights.columns)
        strip.template operator()<1, true, 1>();
    }
  }
};

} // namespace

void addStreamed(const Panel &lhs, const Matrix &weights, const Panel &sum) {
  if (hasAdjacentTerms(weights))
    withVectorsOf(weights.dtype, [&]<DType type, int lanes>() KERF_INLINE {
      DotProducts<type, lanes>{lhs, sum, weights}.run();
    });
  else
    withVectorsOf(weights.dtype, [&]<DType type, int lanes>() KERF_INLINE {
      ScaledRows<type, lanes>{lhs, sum, weights}.run();
    });
}

} // namespace kerf::rt
