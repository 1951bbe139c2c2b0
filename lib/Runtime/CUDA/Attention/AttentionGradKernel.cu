// Attention's gradients. With P the softmax of the scores, and O the output:
//
//   dS = P * (drop(dO . V^T) - rowsum(dO * O))
//   dQ = scale * dS . K        dK = scale * dS^T . Q        dV = drop(P)^T . dO
//
// In the first kernel a block owns a tile of queries. It sums dQ, under an online softmax unless
// the forward pass left its logSumExp, and leaves each query's base and normalizer in the scratch.
// In the second a block owns a tile of keys, and sums dK and dV over every head that shares them.
// Both compute the scores, but every sum has one owner: there are no
// atomics, and every run gives the same bits.
//
// The two numbers are kept apart because logSumExp loses the total in a row whose additive mask is
// the lowest float throughout. Under such a mask it is therefore not read.

#include "AttentionTile.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

/// rowsum(dO * O) of one query, or 0 past the last. All of a grid row work on it, and get it.
__device__ inline float meanWeightGrad(const AttentionGradProblem &g, unsigned entry,
                                       int64_t query) {
  const AttentionProblem &p = g.forward;
  float sum = 0;
  if (query < p.queries)
    withElementType(p.dtype, [&](auto *tag) {
      const auto *out = static_cast<decltype(tag)>(p.out.data) + rowOffset(p, p.out, entry, query);
      const auto *outGrad =
          static_cast<decltype(tag)>(g.outGrad.data) + rowOffset(p, g.outGrad, entry, query);
#pragma unroll 4
      for (int e = threadIdx.x % side; e < p.valueSize; e += side)
        sum += widen(load(out + e)) * widen(load(outGrad + e));
    });
  return reduceLanes<Sum, side>(sum);
}

__device__ inline float *savedSoftmax(const AttentionGradProblem &g, unsigned entry,
                                      int64_t query) {
  return g.scratch + 2 * (entry * g.forward.queries + query);
}

/// The widest tiles would spill if two blocks had to share a multiprocessor's registers.
template <typename Tile>
__global__ void __launch_bounds__(threads, Tile::quads > 2 ? 1 : 2)
    sumForQueries(const AttentionGradProblem g) {
  const AttentionProblem &p = g.forward;
  float *queryTile = sharedMemory<float>();
  float *outGradTile = queryTile + Tile::ownFloats;
  float *keyOrValueTile = outGradTile + Tile::ownFloats;
  float *weightTile = keyOrValueTile + Tile::otherFloats;

  // Under a causal mask the last queries have the most work, so they start first.
  const unsigned tiles = (p.queries + Tile::ownRows - 1) / Tile::ownRows;
  const unsigned entry = blockIdx.x / tiles;
  const int64_t firstQuery = int64_t(tiles - 1 - blockIdx.x % tiles) * Tile::ownRows;
  const int64_t endQuery = minimum(firstQuery + Tile::ownRows, p.queries);
  const Span seen = sightOf(p, entry, firstQuery, Tile::ownRows).any;
  const int64_t begin = maximum<int64_t>(seen.begin, p.window ? firstQuery - p.window + 1 : 0);
  const int64_t end = minimum<int64_t>(seen.end, p.causal ? minimum(p.keys, endQuery) : p.keys);
  const int64_t maskStart = rowOffset(p, p.mask, entry, 0);

  Tile::loadOwn(queryTile, p, p.query, entry, firstQuery, endQuery, p.headSize);
  Tile::loadOwn(outGradTile, p, g.outGrad, entry, firstQuery, endQuery, p.valueSize);
  float mean[Tile::own];
#pragma unroll
  for (int r = 0; r < Tile::own; ++r)
    mean[r] = meanWeightGrad(g, entry, firstQuery + Tile::ownRow(r));

  OnlineSoftmax softmax[Tile::own];
#pragma unroll
  for (int r = 0; r < Tile::own; ++r)
    if (p.logSumExp.data && firstQuery + Tile::ownRow(r) < endQuery)
      softmax[r].assume(load(logSumExpAt(p, entry, firstQuery + Tile::ownRow(r))));
    else
      softmax[r].assume(sinkOf(p, entry, firstQuery + Tile::ownRow(r)));
  typename Tile::Sums queryGrad = {};
  for (int64_t firstKey = begin; firstKey < end; firstKey += Tile::otherRows) {
    typename Tile::Products weights, weightGrads;
    Tile::loadOther(keyOrValueTile, p, p.value, entry, firstKey, end, p.valueSize);
    __syncthreads();
    Tile::multiply(weightGrads, outGradTile, keyOrValueTile, p.valueSize);
    __syncthreads();
    Tile::loadOther(keyOrValueTile, p, p.key, entry, firstKey, end, p.headSize);
    __syncthreads();
    Tile::multiply(weights, queryTile, keyOrValueTile, p.headSize);
#pragma unroll
    for (int r = 0; r < Tile::own; ++r) {
      dropAlongKeys<Tile>(weightGrads[r], p, entry, firstQuery + Tile::ownRow(r), firstKey);
#pragma unroll
      for (int c = 0; c < Tile::other; ++c) {
        weightGrads[r][c] = (weightGrads[r][c] - mean[r]) * capSlope(p, weights[r][c]);
        weights[r][c] = scoreOf(p, entry, maskStart, 0, firstQuery + Tile::ownRow(r),
                                firstKey + Tile::otherRow(c), weights[r][c]);
      }
      if (p.logSumExp.data)
        softmax[r].weigh(weights[r]);
      else
        Tile::scaleRow(queryGrad[r], softmax[r].absorb(weights[r]));
#pragma unroll
      for (int c = 0; c < Tile::other; ++c)
        weightGrads[r][c] *= weights[r][c];
    }
    Tile::publish(weightTile, weightGrads);
    __syncthreads();
    Tile::accumulate(queryGrad, weightTile, keyOrValueTile,
                     minimum<int64_t>(Tile::otherRows, end - firstKey), p.headSize);
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < Tile::own; ++r) {
    const float normalizer = softmax[r].normalizer();
    Tile::normalizeRow(queryGrad[r], normalizer * p.scale);
    if (const int64_t query = firstQuery + Tile::ownRow(r);
        query < endQuery && threadIdx.x % side == 0) {
      store(savedSoftmax(g, entry, query), softmax[r].base());
      store(savedSoftmax(g, entry, query) + 1, normalizer);
      storeSinkGrad(g, entry, query, softmax[r].base(), normalizer, mean[r]);
    }
  }
  Tile::storeOwn(queryGrad, p, g.queryGrad, entry, firstQuery, endQuery, p.headSize);
}

/// Bit `r * Tile::other + c` says whether dropout keeps a thread's key `r` for its query `c`. One
/// register thus spares the second kernel from hashing twice.
template <typename Tile>
__device__ inline unsigned keptBits(const AttentionProblem &p, unsigned entry, int64_t firstQuery,
                                    int64_t firstKey) {
  static_assert(Tile::own * Tile::other <= 32);
  if (!p.rowState.data)
    return ~0U;
  unsigned kept = 0;
#pragma unroll 1
  for (int c = 0; c < Tile::other; ++c) {
    const uint64_t state = rowStateOf(p, entry, firstQuery + Tile::otherRow(c));
#pragma unroll
    for (int r = 0; r < Tile::own; ++r)
      kept |= unsigned(p.dropout.keeps(state, firstKey + Tile::ownRow(r))) << (r * Tile::other + c);
  }
  return kept;
}

/// Its products are transposed: a thread's own rows are keys.
template <typename Tile>
__global__ void __launch_bounds__(threads, Tile::quads > 2 ? 1 : 2)
    sumForKeys(const AttentionGradProblem g) {
  const AttentionProblem &p = g.forward;
  float *keyTile = sharedMemory<float>();
  float *valueTile = keyTile + Tile::ownFloats;
  float *queryOrGradTile = valueTile + Tile::ownFloats;
  float *weightTile = queryOrGradTile + Tile::otherFloats;
  float *means = weightTile + Tile::weightFloats;

  const unsigned tiles = (p.keys + Tile::ownRows - 1) / Tile::ownRows;
  unsigned entry = blockIdx.x / tiles * g.group;
  const int firstKey = blockIdx.x % tiles * Tile::ownRows;
  const int endKey = minimum<int64_t>(firstKey + Tile::ownRows, p.keys);
  const Span seers = queriesThatSee(g, entry, {firstKey, endKey}, 1, [&](unsigned own, int query) {
    return rangeOf(p, own, query);
  });
  const int begin = maximum(seers.begin, p.causal ? firstKey : 0);
  const int end = minimum<int64_t>(
      seers.end,
      p.window ? minimum(p.queries, endKey - 1 + minimum(p.window, p.queries)) : p.queries);

  Tile::loadOwn(keyTile, p, p.key, entry, firstKey, endKey, p.headSize);
  Tile::loadOwn(valueTile, p, p.value, entry, firstKey, endKey, p.valueSize);

  typename Tile::Sums keyGrad = {}, valueGrad = {};
  do {
    const int64_t maskStart = p.mask.data ? rowOffset(p, p.mask, entry, 0) : 0;
    for (int firstQuery = begin; firstQuery < end; firstQuery += Tile::otherRows) {
      const int queries = minimum<int64_t>(Tile::otherRows, end - firstQuery);
      Tile::loadOther(queryOrGradTile, p, p.query, entry, firstQuery, end, p.headSize);
#pragma unroll 1
      for (int row = threadIdx.x / side; row < Tile::otherRows; row += side)
        if (const float mean = meanWeightGrad(g, entry, firstQuery + row); threadIdx.x % side == 0)
          means[row] = mean;
      __syncthreads();

      const unsigned kept = keptBits<Tile>(p, entry, firstQuery, firstKey);
      auto drop = [&](int r, int c, float value) {
        return kept >> (r * Tile::other + c) & 1 ? value * p.dropout.scale : 0.0f;
      };
      typename Tile::Products weights, dropped, weightGrads;
      Tile::multiply(weights, keyTile, queryOrGradTile, p.headSize);
#pragma unroll
      for (int c = 0; c < Tile::other; ++c) {
        const int64_t query = firstQuery + Tile::otherRow(c);
        const float base = query < end ? load(savedSoftmax(g, entry, query)) : 0.0f;
        const float normalizer = query < end ? load(savedSoftmax(g, entry, query) + 1) : 0.0f;
#pragma unroll
        for (int r = 0; r < Tile::own; ++r) {
          const float slope = capSlope(p, weights[r][c]);
          weights[r][c] = normalizer * expf(scoreOf(p, entry, maskStart, 0, query,
                                                    firstKey + Tile::ownRow(r), weights[r][c]) -
                                            base);
          dropped[r][c] = drop(r, c, weights[r][c]);
          weights[r][c] *= slope;
        }
      }
      Tile::publish(weightTile, dropped);
      __syncthreads();
      Tile::loadOther(queryOrGradTile, p, g.outGrad, entry, firstQuery, end, p.valueSize);
      __syncthreads();
      Tile::accumulate(valueGrad, weightTile, queryOrGradTile, queries, p.valueSize);
      Tile::multiply(weightGrads, valueTile, queryOrGradTile, p.valueSize);
#pragma unroll
      for (int r = 0; r < Tile::own; ++r)
#pragma unroll
        for (int c = 0; c < Tile::other; ++c)
          weightGrads[r][c] =
              weights[r][c] * (drop(r, c, weightGrads[r][c]) - means[Tile::otherRow(c)]);
      __syncthreads();

      // Shared memory has no room to keep the queries beside their gradients, so they are read
      // again.
      Tile::publish(weightTile, weightGrads);
      Tile::loadOther(queryOrGradTile, p, p.query, entry, firstQuery, end, p.headSize);
      __syncthreads();
      Tile::accumulate(keyGrad, weightTile, queryOrGradTile, queries, p.headSize);
      __syncthreads();
    }
  } while (++entry % g.group != 0);

#pragma unroll
  for (int r = 0; r < Tile::own; ++r)
    Tile::scaleRow(keyGrad[r], p.scale);
  Tile::storeOwn(keyGrad, p, g.keyGrad, entry - 1, firstKey, endKey, p.headSize);
  Tile::storeOwn(valueGrad, p, g.valueGrad, entry - 1, firstKey, endKey, p.valueSize);
}

template <typename Tile>
cudaError_t launchWith(const AttentionGradProblem &g, cudaStream_t stream) {
  const AttentionProblem &p = g.forward;
  constexpr int floats = 2 * Tile::ownFloats + Tile::otherFloats + Tile::weightFloats;
  const cudaError_t status =
      launchTiles<Tile, floats>(sumForQueries<Tile>, g, entriesOf(p), p.queries, stream);
  if (status != cudaSuccess)
    return status;
  return launchTiles<Tile, floats + Tile::otherRows>(sumForKeys<Tile>, g, entriesOf(p) / g.group,
                                                     p.keys, stream);
}

} // namespace

cudaError_t launchAttentionGrad(AttentionGradProblem problem, cudaStream_t stream) {
  arrangeGradient(problem);
  const int head = widestHead(problem.forward);
  if (head <= 64)
    return launchWith<Tiling<64, 4, 4>>(problem, stream);
  if (head <= 128)
    return launchWith<Tiling<128, 4, 2>>(problem, stream);
  return head <= 256 ? launchWith<Tiling<256, 2, 1>>(problem, stream) : cudaErrorInvalidValue;
}

} // namespace kerf::cuda
