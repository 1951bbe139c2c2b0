// A block takes one tile of queries and walks the keys that they can see, a tile at a time.

#include "AttentionTile.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

template <typename Tile>
__global__ void __launch_bounds__(threads) attend(const AttentionProblem p) {
  float *queryTile = sharedMemory<float>();
  float *keyOrValueTile = queryTile + Tile::ownFloats;
  float *weightTile = keyOrValueTile + Tile::otherFloats;

  // Under a causal mask the last queries have the most work, so they start first.
  const unsigned tiles = (p.queries + Tile::ownRows - 1) / Tile::ownRows;
  const unsigned entry = blockIdx.x / tiles;
  const int64_t firstQuery = int64_t(tiles - 1 - blockIdx.x % tiles) * Tile::ownRows;
  const int queries = minimum<int64_t>(Tile::ownRows, p.queries - firstQuery);
  const int64_t firstPosition = p.firstPosition ? load(p.firstPosition) : 0;
  const int64_t position = firstPosition + firstQuery;
  const Span seen = sightOf(p, entry, firstQuery, queries).any;
  const int64_t begin = maximum<int64_t>(seen.begin, p.window ? position - p.window + 1 : 0);
  const int64_t end =
      minimum<int64_t>(seen.end, p.causal ? minimum(p.keys, position + queries) : p.keys);
  const int64_t maskStart = rowOffset(p, p.mask, entry, 0);

  Tile::loadOwn(queryTile, p, p.query, entry, firstQuery, p.queries, p.headSize);
  OnlineSoftmax softmax[Tile::own];
#pragma unroll
  for (int r = 0; r < Tile::own; ++r)
    softmax[r].assume(sinkOf(p, entry, firstQuery + Tile::ownRow(r)));
  typename Tile::Sums out = {};
  for (int64_t firstKey = begin; firstKey < end; firstKey += Tile::otherRows) {
    Tile::loadOther(keyOrValueTile, p, p.key, entry, firstKey, end, p.headSize);
    __syncthreads();
    typename Tile::Products weights;
    Tile::multiply(weights, queryTile, keyOrValueTile, p.headSize);
#pragma unroll
    for (int r = 0; r < Tile::own; ++r) {
#pragma unroll
      for (int c = 0; c < Tile::other; ++c)
        weights[r][c] = scoreOf(p, entry, maskStart, firstPosition, firstQuery + Tile::ownRow(r),
                                firstKey + Tile::otherRow(c), weights[r][c]);
      Tile::scaleRow(out[r], softmax[r].absorb(weights[r]));
      dropAlongKeys<Tile>(weights[r], p, entry, firstQuery + Tile::ownRow(r), firstKey);
    }
    Tile::publish(weightTile, weights);
    __syncthreads();
    Tile::loadOther(keyOrValueTile, p, p.value, entry, firstKey, end, p.valueSize);
    __syncthreads();
    Tile::accumulate(out, weightTile, keyOrValueTile,
                     minimum<int64_t>(Tile::otherRows, end - firstKey), p.valueSize);
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < Tile::own; ++r) {
    const float normalizer = softmax[r].normalizer();
    Tile::normalizeRow(out[r], normalizer);
    if (p.logSumExp.data && Tile::ownRow(r) < queries && threadIdx.x % side == 0)
      store(logSumExpAt(p, entry, firstQuery + Tile::ownRow(r)),
            normalizer == 0 ? -INFINITY : softmax[r].peak - logf(normalizer));
  }
  Tile::storeOwn(out, p, p.out, entry, firstQuery, p.queries, p.valueSize);
}

template <typename Tile>
cudaError_t launchWith(const AttentionProblem &p, cudaStream_t stream) {
  return launchTiles<Tile, Tile::ownFloats + Tile::otherFloats + Tile::weightFloats>(
      attend<Tile>, p, entriesOf(p), p.queries, stream);
}

} // namespace

cudaError_t launchAttention(AttentionProblem problem, cudaStream_t stream) {
  markWideOperands(problem);
  const int head = widestHead(problem);
  if (head <= 64)
    return launchWith<Tiling<64, 4, 4>>(problem, stream);
  if (head <= 128)
    return launchWith<Tiling<128, 4, 4>>(problem, stream);
  return head <= 256 ? launchWith<Tiling<256, 2, 2>>(problem, stream) : cudaErrorInvalidValue;
}

} // namespace kerf::cuda
