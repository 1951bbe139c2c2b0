// The arithmetic on tiles that attention and its gradient are written with.
//
// A block owns one tile of rows, and walks another matrix a tile at a time. Its threads form a
// 16 x 16 grid. The 16 threads of a grid row share a few of the block's own rows: each holds, in
// registers, some of their products with the other tile and some columns of their sums.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONTILE_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONTILE_CUH

#include "KeyRanges.cuh"

namespace kerf::cuda::attention {

__device__ inline float4 scaled(float4 quad, float factor) {
  return {quad.x * factor, quad.y * factor, quad.z * factor, quad.w * factor};
}

__device__ inline void addScaled(float4 &sum, float factor, float4 quad) {
  sum = {sum.x + factor * quad.x, sum.y + factor * quad.y, sum.z + factor * quad.z,
         sum.w + factor * quad.w};
}

/// The softmax of one query, whose scores arrive a tile at a time, spread over a grid row.
struct OnlineSoftmax {
  float peak = -INFINITY; ///< The largest score so far.
  float share = 0;        ///< This thread's part of the sum of exp(score - peak).

  /// A query that has seen no key yet must not compute -inf - -inf.
  __device__ float base() const { return peak == -INFINITY ? 0.0f : peak; }

  /// Turns scores into weights. Returns the factor that brings earlier weights to the new peak.
  template <int Count>
  __device__ float absorb(float (&scores)[Count]) {
    const float before = peak;
#pragma unroll
    for (int c = 0; c < Count; ++c)
      peak = maximum(peak, scores[c]);
    peak = reduceLanes<Max, side>(peak);
    const float decay = expf(before - base());
    share *= decay;
#pragma unroll
    for (int c = 0; c < Count; ++c)
      share += scores[c] = expf(scores[c] - base());
    return decay;
  }

  /// In place of `absorb`, when the logarithm of the sum is known: weights are then probabilities.
  /// Before `absorb`, it starts the softmax with a sink.
  __device__ void assume(float logSumExp) {
    peak = logSumExp;
    share = peak != -INFINITY && threadIdx.x % side == 0 ? 1.0f : 0.0f;
  }
  template <int Count>
  __device__ void weigh(float (&scores)[Count]) const {
#pragma unroll
    for (int c = 0; c < Count; ++c)
      scores[c] = expf(scores[c] - base());
  }

  /// What turns weights into probabilities. It is 0 for a query that sees no key.
  __device__ float normalizer() const {
    const float total = reduceLanes<Sum, side>(share);
    return total == 0 ? 0.0f : 1 / total;
  }
};

/// Tiles whose rows have up to `Head` elements. A thread multiplies `Own` rows by `Other` rows.
template <int Head, int Own, int Other>
struct Tiling {
  static constexpr int own = Own, other = Other;
  static constexpr int ownRows = side * Own, otherRows = side * Other;
  static constexpr int quads = Head / (4 * side);
  // An odd number of 16-byte words to a row spreads a column over all the banks.
  static constexpr int pitch = Head + 4, weightPitch = otherRows + 4;
  static constexpr int ownFloats = ownRows * pitch, otherFloats = otherRows * pitch;
  static constexpr int weightFloats = ownRows * weightPitch;

  using Products = float[Own][Other];
  using Sums = float4[Own][quads];

  __device__ static int ownRow(int r) { return threadIdx.x / side * Own + r; }
  __device__ static int otherRow(int c) { return threadIdx.x % side + side * c; }
  __device__ static int column(int quad) { return 4 * (threadIdx.x % side + side * quad); }

  /// products = ownTile . otherTile^T
  __device__ static void multiply(Products &products, float *ownTile, float *otherTile,
                                  int columns) {
    memset(products, 0, sizeof(Products));
    for (int d = 0; d < columns; d += 4) {
      float4 b[Other];
#pragma unroll
      for (int c = 0; c < Other; ++c)
        b[c] = quadAt(otherTile + otherRow(c) * pitch + d);
#pragma unroll
      for (int r = 0; r < Own; ++r) {
        const float4 a = quadAt(ownTile + ownRow(r) * pitch + d);
#pragma unroll
        for (int c = 0; c < Other; ++c)
          products[r][c] =
              products[r][c] + a.x * b[c].x + a.y * b[c].y + a.z * b[c].z + a.w * b[c].w;
      }
    }
  }

  __device__ static void publish(float *weightTile, const Products &weights) {
#pragma unroll
    for (int r = 0; r < Own; ++r)
#pragma unroll
      for (int c = 0; c < Other; ++c)
        weightTile[ownRow(r) * weightPitch + otherRow(c)] = weights[r][c];
  }

  /// sums += weightTile . otherTile, where the other tile holds `rows` x `columns` elements.
  __device__ static void accumulate(Sums &sums, float *weightTile, float *otherTile, int rows,
                                    int columns) {
    for (int t = 0; t < rows; t += 4) {
      float4 weight[Own];
#pragma unroll
      for (int r = 0; r < Own; ++r)
        weight[r] = quadAt(weightTile + ownRow(r) * weightPitch + t);
#pragma unroll
      for (int q = 0; q < quads; ++q) {
        if (column(q) >= columns)
          continue;
        float *first = otherTile + t * pitch + column(q);
        const float4 value[] = {quadAt(first), quadAt(first + pitch), quadAt(first + 2 * pitch),
                                quadAt(first + 3 * pitch)};
#pragma unroll
        for (int r = 0; r < Own; ++r) {
          addScaled(sums[r][q], weight[r].x, value[0]);
          addScaled(sums[r][q], weight[r].y, value[1]);
          addScaled(sums[r][q], weight[r].z, value[2]);
          addScaled(sums[r][q], weight[r].w, value[3]);
        }
      }
    }
  }

  __device__ static void scaleRow(float4 (&row)[quads], float factor) {
#pragma unroll
    for (int q = 0; q < quads; ++q)
      row[q] = scaled(row[q], factor);
  }

  /// A factor of 0 gives zeros, even where a hidden NaN got into the sums.
  __device__ static void normalizeRow(float4 (&row)[quads], float factor) {
#pragma unroll
    for (int q = 0; q < quads; ++q)
      row[q] = factor == 0 ? float4{} : scaled(row[q], factor);
  }

  /// Each of these moves the tile that begins at row `first` of a `rows` x `columns` matrix.
  __device__ static void loadOwn(float *tile, const AttentionProblem &p,
                                 const AttentionOperand &operand, unsigned entry, int64_t first,
                                 int64_t rows, int columns) {
    loadTile<ownRows, pitch>(tile, p.dtype, operand, rowOffset(p, operand, entry, first),
                             rows - first, columns);
  }
  __device__ static void loadOther(float *tile, const AttentionProblem &p,
                                   const AttentionOperand &operand, unsigned entry, int64_t first,
                                   int64_t rows, int columns) {
    loadTile<otherRows, pitch>(tile, p.dtype, operand, rowOffset(p, operand, entry, first),
                               rows - first, columns);
  }
  __device__ static void storeOwn(const Sums &sums, const AttentionProblem &p,
                                  const AttentionOperand &operand, unsigned entry, int64_t first,
                                  int64_t rows, int columns) {
    const int64_t start = rowOffset(p, operand, entry, first);
#pragma unroll
    for (int r = 0; r < Own; ++r)
#pragma unroll
      for (int q = 0; q < quads; ++q)
        if (first + ownRow(r) < rows && column(q) < columns)
          storeQuad(p.dtype, operand, start + ownRow(r) * operand.rowStride + column(q),
                    columns - column(q), sums[r][q]);
  }
};

/// Starts a block for each tile of `rows` rows in each of `entries`.
template <typename Tile, int SharedFloats, typename Argument>
cudaError_t launchTiles(void (*kernel)(Argument), Argument argument, int64_t entries, int64_t rows,
                        cudaStream_t stream) {
  return launchBlocks<sizeof(float) * SharedFloats>(
      kernel, argument, (rows + Tile::ownRows - 1) / Tile::ownRows * entries, 1, threads, stream);
}

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONTILE_CUH
