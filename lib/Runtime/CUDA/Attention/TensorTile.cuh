// Tiles of 16-bit elements in shared memory, and their products on tensor cores.
//
// A block owns some rows of one matrix, and walks another a tile at a time. Each warp has 16 of the
// block's rows, so a thread has two, which it shares with three other lanes. It keeps a matrix with
// those rows as `x[i][e]`: row `e / 2` of its two, and column `8 * i + laneColumn() + e % 2`.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_TENSORTILE_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_TENSORTILE_CUH

#include "AttentionKernel.h"
#include "Kernels/RowTeam.cuh"
#include "WarpGroup.cuh"

namespace kerf::cuda::attention {

constexpr int groupRows = 64, groupThreads = 4 * warpLanes, lanesPerRow = 4;

__device__ inline int warpRow() { return threadIdx.x / warpLanes * 16; }
__device__ inline int ownRow(int r) { return warpRow() + threadIdx.x % warpLanes / 4 + 8 * r; }
__device__ inline int laneColumn() { return threadIdx.x % lanesPerRow * 2; }

/// The part of a matrix in device memory that exists from some row and column on.
template <typename T>
struct Region {
  T *start;
  int64_t rowStride;
  int rows, columns;
  bool wide;

  __device__ Region below(int row) const {
    return {start + row * rowStride, rowStride, rows - row, columns, wide};
  }
  __device__ Region rightOf(int column) const {
    return {start + column, rowStride, rows, columns - column, wide};
  }
};

/// It is stored in panels of 64 columns. A panel's row is eight words of 16 bytes, whose order is
/// changed by the row's number, so that a column of words lies in all the banks.
template <typename T, int Rows, int Columns, int Threads>
struct SharedTile {
  static constexpr int panelElements = Rows * 64, elements = Rows * Columns;
  static constexpr int wordsPerRow = Columns / 8, rowsAtOnce = Threads / wordsPerRow;

  T *data;

  __device__ T *at(unsigned row, unsigned column) const {
    return data + column / 64 * panelElements + row * 64 + (column % 64 ^ row % 8 * 8);
  }

  /// A thread moves the word at this place, and those straight below it.
  __device__ static int wordRow() { return threadIdx.x / wordsPerRow; }
  __device__ static int wordColumn() { return threadIdx.x % wordsPerRow * 8; }

  /// Calls `visit(address, down)` for each of them.
  template <typename Visit>
  __device__ void forEachWord(Visit visit) const {
#pragma unroll
    for (int down = 0; down < Rows; down += rowsAtOnce)
      visit(at(wordRow() + down % 8, wordColumn()) + down / 8 * 8 * 64, down);
  }

  template <typename Visit>
  __device__ void forEachElement(Visit visit) const {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < elements; i += Threads)
      visit(at(i / Columns, i % Columns), int(i / Columns), int(i % Columns));
  }

  /// Reads a region a tile at a time. What the region lacks becomes zeros.
  class Reader {
  public:
    __device__ explicit Reader(const Region<T> &region)
        : own(region.below(wordRow()).rightOf(wordColumn())) {}

    __device__ void startNext(SharedTile tile) {
      if (own.wide)
        tile.forEachWord([&](T *word, int down) {
          startCopy<16>(word, own.below(down).start, down < own.rows && own.columns > 0);
        });
      else
        tile.forEachElement([&](T *element, int row, int column) {
          const Region<T> from = own.below(row - wordRow()).rightOf(column - wordColumn());
          *element = from.rows > 0 && from.columns > 0 ? load(from.start) : T(0.0f);
        });
      own = own.below(Rows);
    }

  private:
    Region<T> own; ///< From this thread's first word on.
  };

  __device__ void startLoad(const Region<T> &from) const { Reader(from).startNext(*this); }

  /// Writes a matrix of the block's own rows, each times its factor, by way of this tile. A factor
  /// of 0 gives zeros, even where a hidden NaN got into the sums. It begins with a barrier.
  __device__ void write(const float (&sums)[Columns / 8][4], const float (&factors)[2],
                        const Region<T> &to) const {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Columns / 8; ++i)
#pragma unroll
      for (int r = 0; r < 2; ++r)
        *reinterpret_cast<uint32_t *>(at(ownRow(r), 8 * i + laneColumn())) =
            factors[r] == 0
                ? 0
                : packPair<T>(sums[i][2 * r] * factors[r], sums[i][2 * r + 1] * factors[r]);
    __syncthreads();
    auto copy = [&](const auto *from, int row, int column) {
      using Piece = std::decay_t<decltype(*from)>;
      if (row < to.rows && column < to.columns)
        store(reinterpret_cast<Piece *>(to.start + row * to.rowStride + column), *from);
    };
    if (to.wide)
      forEachWord([&](T *word, int down) {
        copy(reinterpret_cast<uint4 *>(word), wordRow() + down, wordColumn());
      });
    else
      forEachElement(copy);
  }
};

/// A block of `Groups` warpgroups, whose matrices have up to `Head` columns. It walks `Other` rows
/// at a time, and `Blocks` of its kind share a multiprocessor.
template <typename Kind, int Head, int Groups, int Other, int Blocks>
struct TensorTiling : Kind {
  using T = typename Kind::Element;
  static constexpr int head = Head, ownRows = Groups * groupRows, otherRows = Other;
  static constexpr int threads = Groups * groupThreads, blocks = Blocks;
  static constexpr bool isAsynchronous = warpgroup::isAvailable && Other % 64 == 0;

  using OwnTile = SharedTile<T, ownRows, Head, threads>;
  using OtherTile = SharedTile<T, Other, Head, threads>;
  using Products = float[Other / 8][4];
  /// Products after rounding, as the left operand of the next product.
  using Weights = uint32_t[Other / 16][4];

  /// Waits for the whole block's loads. The tiles that it has read so far may then be loaded again.
  __device__ static void awaitLoads() {
    awaitCopies();
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    warpgroup::publish();
#endif
    __syncthreads();
  }

  /// Starts products = own . other^T
  __device__ static void startProducts(Products &products, OwnTile own, OtherTile other) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (isAsynchronous) {
      const uint32_t a = warpgroup::describe(own.data) + groupIndex() * groupRows * 8;
      const uint32_t b = warpgroup::describe(other.data);
      warpgroup::begin();
#pragma unroll
      for (int n = 0; n < Other; n += 64)
#pragma unroll
        for (int k = 0; k < Head; k += 16)
          warpgroup::multiply<T>(
              products + n / 8, a + (k / 64 * OwnTile::panelElements + k % 64) / 8,
              b + (k / 64 * OtherTile::panelElements + n * 64 + k % 64) / 8, k > 0);
      return warpgroup::commit();
    }
#endif
    const unsigned lane = threadIdx.x % warpLanes;
    memset(products, 0, sizeof products);
#pragma unroll
    for (int k = 0; k < Head; k += 16) {
      uint32_t a[4], b[4];
      loadPieces<false>(a, own.at(warpRow() + lane % 16, k + lane / 16 * 8));
#pragma unroll
      for (int n = 0; n < Other; n += 16) {
        loadPieces<false>(b, other.at(lane % 16, k + lane / 16 * 8) + n * 64);
        multiplyPieces<T>(products[n / 8], a, b[0], b[2]);
        multiplyPieces<T>(products[n / 8 + 1], a, b[1], b[3]);
      }
    }
  }

  /// Starts sums += weights . other, over as many of the other tile's columns as there are sums.
  template <int Count>
  __device__ static void startSums(float (&sums)[Count][4], const Weights &weights,
                                   OtherTile other) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (isAsynchronous) {
      const uint32_t b = warpgroup::describe(other.data);
      warpgroup::pin(sums);
      warpgroup::begin();
#pragma unroll
      for (int k = 0; k < Other; k += 16)
#pragma unroll
        for (int n = 0; n < Count * 8; n += 64)
          warpgroup::accumulate<T>(sums + n / 8, weights[k / 16],
                                   b + (n / 64 * OtherTile::panelElements + k * 64) / 8);
      return warpgroup::commit();
    }
#endif
    const unsigned lane = threadIdx.x % warpLanes;
#pragma unroll
    for (int k = 0; k < Other; k += 16)
#pragma unroll
      for (int n = 0; n < Count * 8; n += 16) {
        uint32_t b[4];
        loadPieces<true>(b, other.at(lane % 16, n + lane / 16 * 8) + k * 64);
        multiplyPieces<T>(sums[n / 8], weights[k / 16], b[0], b[1]);
        multiplyPieces<T>(sums[n / 8 + 1], weights[k / 16], b[2], b[3]);
      }
  }

  /// Waits for `result`, after which `Later` more were started.
  template <int Later = 0, int Count>
  __device__ static void await([[maybe_unused]] float (&result)[Count][4]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if constexpr (isAsynchronous) {
      warpgroup::await<Later>();
      warpgroup::pin(result);
    }
#endif
  }

  /// Sets the eight columns from `8 * i` on.
  __device__ static void round(Weights &weights, int i, const float (&values)[4]) {
    weights[i / 2][i % 2 * 2] = packPair<T>(values[0], values[1]);
    weights[i / 2][i % 2 * 2 + 1] = packPair<T>(values[2], values[3]);
  }

  /// The shuffle tells the compiler that a warp has one value, which then needs no register.
  __device__ static int groupIndex() {
    return Groups == 1 ? 0 : __shfl_sync(wholeWarp, threadIdx.x / groupThreads, 0);
  }
};

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_TENSORTILE_CUH
