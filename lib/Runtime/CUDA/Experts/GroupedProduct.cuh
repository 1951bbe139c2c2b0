// Matrix products whose rows are grouped by expert, with the groups' sizes in device memory.
//
// A block takes a tile of one expert's result. Both kinds of step become a `Tile`, which the plain
// kernel and the one on tensor cores compute alike. Rows are fetched by token on their way into
// shared memory, so the tokens are never copied into sorted order.

#ifndef KERF_RUNTIME_CUDA_EXPERTS_GROUPEDPRODUCT_CUH
#define KERF_RUNTIME_CUDA_EXPERTS_GROUPEDPRODUCT_CUH

#include "Kernels/TensorCore.cuh"

#include "kerf/Runtime/ExpertSteps.h"

namespace kerf::cuda::experts {

using namespace rt::experts;

constexpr int threads = 256;

__device__ inline int startOf(const Round &round, int expert) {
  return round.within(load(round.starts + expert));
}

__device__ inline bool isIdle(const Round &round) {
  return round.first > 0 && startOf(round, round.experts) == 0;
}

/// Rows `first` up to `end` of a row-major matrix, or those that `tokens` lists there.
template <typename T>
struct Stored {
  const T *data;
  const int32_t *tokens;
  int width, first, end;

  __device__ static Stored of(const Round &round, const Rows &rows, int first, int end) {
    return {reinterpret_cast<const T *>(rows.data),
            rows.byToken ? round.tokenOf + round.first : nullptr, rows.width, first, end};
  }
  __device__ bool has(int row, int column) const { return first + row < end && column < width; }
  __device__ const T *at(int row, int column) const {
    return data + int64_t(tokens ? load(tokens + first + row) : first + row) * width + column;
  }
};

/// out[m,n] = sum over k of left[m,k] * right[n,k], from `m` and `n` on. An operand that is
/// "across" is stored with a row for each k.
template <typename T>
struct Tile {
  Stored<T> left, right;
  int m, n, height, width, depth;
  T *out;
  const T *bias = nullptr, *secondLeft = nullptr, *secondRight = nullptr;
  bool adds = false;

  __device__ float finish(int row, int column, float sum) const {
    return sum + (bias ? float(load(bias + column)) : 0.0F) +
           (adds ? float(load(out + int64_t(row) * width + column)) : 0.0F);
  }
};

__host__ __device__ inline int tilesOf(int size, int side) { return (size + side - 1) / side; }

/// Expert e has the bands of rows from start(e) / Side + e on, which needs no table.
inline int64_t countTiles(const Round &round, const RowProduct &step, int side) {
  return int64_t(round.rows / side + round.experts) * tilesOf(step.out.width, side);
}

template <int Side, typename T>
__device__ inline bool findTile(const Round &round, const RowProduct &step, int64_t index,
                                Tile<T> &tile) {
  const int width = step.out.width, depth = step.in.width, across = tilesOf(width, Side);
  const int band = index / across;
  int expert = 0;
  for (int last = round.experts - 1; expert < last;) {
    const int middle = (expert + last + 1) / 2;
    if (startOf(round, middle) / Side + middle <= band)
      expert = middle;
    else
      last = middle - 1;
  }
  const int first = startOf(round, expert), end = startOf(round, expert + 1);
  auto matrix = [&](const char *stack) {
    return reinterpret_cast<const T *>(stack) + int64_t(expert) * depth * width;
  };
  tile = {Stored<T>::of(round, step.in, first, end),
          {matrix(step.weight), nullptr, step.isInFirst ? width : depth, 0,
           step.isInFirst ? depth : width},
          (band - first / Side - expert) * Side,
          int(index % across) * Side,
          end - first,
          width,
          depth,
          reinterpret_cast<T *>(step.out.data) + int64_t(first) * width,
          step.bias ? reinterpret_cast<const T *>(step.bias) + int64_t(expert) * width : nullptr,
          reinterpret_cast<const T *>(step.secondIn),
          step.secondIn ? matrix(step.secondWeight) : nullptr};
  return tile.m < tile.height;
}

inline int64_t countTiles(const Round &round, const WeightProduct &step, int side) {
  return int64_t(round.experts) * tilesOf(step.left.width, side) * tilesOf(step.right.width, side);
}

/// The first round writes the zeros of an expert that has no rows.
template <int Side, typename T>
__device__ inline bool findTile(const Round &round, const WeightProduct &step, int64_t index,
                                Tile<T> &tile) {
  const int height = step.left.width, width = step.right.width;
  const int down = tilesOf(height, Side), across = tilesOf(width, Side),
            expert = index / across / down;
  const int first = startOf(round, expert), end = startOf(round, expert + 1);
  tile = {Stored<T>::of(round, step.left, first, end),
          Stored<T>::of(round, step.right, first, end),
          int(index / across % down) * Side,
          int(index % across) * Side,
          height,
          width,
          end - first,
          reinterpret_cast<T *>(step.out) + int64_t(expert) * height * width};
  tile.adds = round.first > 0;
  return first < end || !tile.adds;
}

/// For any type and any sizes. A thread sums 4 x 4 results.
struct PlainKernel {
  static constexpr int side = 64, slab = 16, pitch = side + 1, blocks = 2;
  static constexpr size_t sharedBytes = sizeof(float) * 2 * slab * pitch;

  template <bool Across, typename T>
  __device__ static void fetch(float *shared, const Stored<T> &operand, int outer, int k) {
    for (int i = threadIdx.x; i < side * slab; i += threads) {
      const int o = Across ? i % side : i / slab, d = Across ? i / side : i % slab;
      const int row = Across ? k + d : outer + o, column = Across ? outer + o : k + d;
      shared[d * pitch + o] =
          operand.has(row, column) ? float(load(operand.at(row, column))) : 0.0F;
    }
  }

  template <bool LeftAcross, bool RightAcross, typename T>
  __device__ static void compute(Tile<T> &tile) {
    float *left = sharedMemory<float>(), *right = left + slab * pitch;
    const int y = threadIdx.x / 16, x = threadIdx.x % 16;
    float sums[4][4] = {};
    for (int term = 0; term < (tile.secondLeft ? 2 : 1); ++term) {
      for (int k = 0; k < tile.depth; k += slab) {
        fetch<LeftAcross>(left, tile.left, tile.m, k);
        fetch<RightAcross>(right, tile.right, tile.n, k);
        __syncthreads();
        for (int d = 0; d < slab; ++d)
#pragma unroll
          for (int i = 0; i < 16; ++i)
            sums[i / 4][i % 4] +=
                left[d * pitch + y + i / 4 * 16] * right[d * pitch + x + i % 4 * 16];
        __syncthreads();
      }
      tile.left.data = tile.secondLeft;
      tile.right.data = tile.secondRight;
    }
#pragma unroll
    for (int i = 0; i < 16; ++i)
      if (const int row = tile.m + y + i / 4 * 16, column = tile.n + x + i % 4 * 16;
          row < tile.height && column < tile.width)
        store(tile.out + int64_t(row) * tile.width + column,
              T(tile.finish(row, column, sums[i / 4][i % 4])));
  }
};

/// For 16-bit types, in rows of whole 16-byte words. A warp sums 64 x 32 results, while the next
/// slab of both operands is on its way.
struct TensorKernel {
  static constexpr int side = 128, slab = 64, blocks = 2;
  /// A gap of one word spreads a column over all the banks.
  template <bool Across>
  static constexpr int pitch = (Across ? side : slab) + 8;
  static constexpr int elements = side * pitch<false>;
  static constexpr size_t sharedBytes = size_t(2) * 4 * elements;

  template <bool Across, typename T>
  __device__ static void startFetch(T *shared, const Stored<T> &operand, int outer, int k) {
    constexpr int words = (Across ? side : slab) / 8;
#pragma unroll
    for (int turn = 0; turn < side * slab / 8 / threads; ++turn) {
      const int r = threadIdx.x / words + turn * (threads / words), c = threadIdx.x % words * 8;
      const int row = (Across ? k : outer) + r, column = (Across ? outer : k) + c;
      const bool reads = operand.has(row, column);
      startCopy<16>(shared + r * pitch<Across> + c, reads ? operand.at(row, column) : operand.data,
                    reads);
    }
  }

  /// 16 rows by 16 of k.
  template <bool Across, typename T>
  __device__ static void loadSquare(uint32_t (&pieces)[4], const T *shared, int outer, int k) {
    const int lane = threadIdx.x % 32;
    loadPieces<Across>(
        pieces, Across ? shared + (k + lane / 16 * 8 + lane % 8) * pitch<true> + outer + (lane & 8)
                       : shared + (outer + lane % 16) * pitch<false> + k + lane / 16 * 8);
  }

  template <bool LeftAcross, bool RightAcross, typename T>
  __device__ static void compute(Tile<T> &tile) {
    const int warp = threadIdx.x / 32, m = warp / 4 * 64, n = warp % 4 * 32;
    const int slabs = tilesOf(tile.depth, slab), turns = tile.secondLeft ? 2 * slabs : slabs;
    auto startTurn = [&](int turn) {
      if (turn == turns)
        return;
      if (turn == slabs) {
        tile.left.data = tile.secondLeft;
        tile.right.data = tile.secondRight;
      }
      T *stage = sharedMemory<T>() + turn % 2 * 2 * elements;
      const int k = (turn < slabs ? turn : turn - slabs) * slab;
      startFetch<LeftAcross>(stage, tile.left, tile.m, k);
      startFetch<RightAcross>(stage + elements, tile.right, tile.n, k);
    };

    float sums[4][4][4] = {};
    const bool hasWork = tile.m + m < tile.height && tile.n + n < tile.width;
    startTurn(0);
    for (int turn = 0; turn < turns; ++turn) {
      awaitCopies();
      __syncthreads();
      startTurn(turn + 1);
      if (!hasWork)
        continue;
      const T *stage = sharedMemory<T>() + turn % 2 * 2 * elements;
#pragma unroll
      for (int k = 0; k < slab; k += 16) {
        uint32_t right[2][4];
        loadSquare<RightAcross>(right[0], stage + elements, n, k);
        loadSquare<RightAcross>(right[1], stage + elements, n + 16, k);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          uint32_t left[4];
          loadSquare<LeftAcross>(left, stage, m + 16 * i, k);
#pragma unroll
          for (int j = 0; j < 4; ++j)
            multiplyPieces<T>(sums[i][j], left, right[j / 2][j % 2], right[j / 2][2 + j % 2]);
        }
      }
    }
    __syncthreads(); // The block may go on to another tile.

    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      const int row = tile.m + m + i / 8 * 16 + i % 2 * 8 + lane / 4;
      const int column = tile.n + n + i / 2 % 4 * 8 + lane % 4 * 2;
      const float *pair = sums[i / 8][i / 2 % 4] + i % 2 * 2;
      if (row < tile.height && column < tile.width)
        store(
            reinterpret_cast<uint32_t *>(tile.out + int64_t(row) * tile.width + column),
            packPair<T>(tile.finish(row, column, pair[0]), tile.finish(row, column + 1, pair[1])));
    }
  }
};

/// A kernel's one argument. A block takes every `gridDim.x`th of `count` pieces of work.
template <typename Step>
struct Work {
  Round round;
  Step step;
  int64_t count;
};

template <typename Kernel, typename T, bool RightAcross, typename Step>
__global__ void __launch_bounds__(threads, Kernel::blocks) multiplyGroups(const Work<Step> work) {
  if (isIdle(work.round))
    return;
  for (int64_t index = blockIdx.x; index < work.count; index += gridDim.x)
    if (Tile<T> tile; findTile<Kernel::side>(work.round, work.step, index, tile))
      Kernel::template compute<std::is_same_v<Step, WeightProduct>, RightAcross>(tile);
}

/// A later round is nearly always idle, so it starts no more blocks than a GPU holds at once.
template <size_t SharedBytes = 0, typename Step>
cudaError_t start(void (*kernel)(Work<Step>), const Round &round, const Step &step, int64_t count,
                  cudaStream_t stream) {
  const int64_t most = round.first > 0 ? 264 : INT32_MAX;
  return launchBlocks<SharedBytes>(kernel, Work<Step>{round, step, count},
                                   count < most ? count : most, 1, threads, stream);
}

template <typename Kernel, typename T, typename Step>
cudaError_t startProduct(const Round &round, const Step &step, cudaStream_t stream) {
  void (*kernel)(Work<Step>) = multiplyGroups<Kernel, T, true, Step>;
  if constexpr (std::is_same_v<Step, RowProduct>)
    if (!step.isInFirst)
      kernel = multiplyGroups<Kernel, T, false, Step>;
  return start<Kernel::sharedBytes>(kernel, round, step, countTiles(round, step, Kernel::side),
                                    stream);
}

} // namespace kerf::cuda::experts

#endif // KERF_RUNTIME_CUDA_EXPERTS_GROUPEDPRODUCT_CUH
