// A block takes one tile of queries and walks the keys that they can see. While it multiplies one
// tile of keys and values, the next is on its way.

#include "TensorScores.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

/// Whether every query of a tile has a logSumExp that no huge bias has had a part in. Every warp
/// reads them all.
template <int Rows>
__device__ inline bool isModerate(const AttentionProblem &p, unsigned entry, int firstQuery) {
  constexpr float most = 1 << 12;
  int others = 0;
  for (int query = firstQuery + threadIdx.x % warpLanes;
       query < firstQuery + Rows && query < p.queries; query += warpLanes)
    others += !(fabsf(load(logSumExpAt(p, entry, query))) < most);
  return reduceLanes<Sum, warpLanes>(others) == 0;
}

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks)
    attendOnTensorCores(const TensorLaunch<AttentionProblem> launch) {
  using T = typename Tile::Element;
  using OtherTile = typename Tile::OtherTile;
  const AttentionProblem &p = launch.problem;
  const typename Tile::OwnTile queryTile = {sharedMemory<T>()};
  auto otherTile = [&](int index) {
    return OtherTile{queryTile.data + queryTile.elements + index * OtherTile::elements};
  };

  const TileGrid::Place place = launch.grid.place();
  const unsigned entry = place.entry;
  const int firstQuery = (launch.grid.tiles - 1 - place.turn) * Tile::ownRows;
  if (p.repairs && isModerate<Tile::ownRows>(p, entry, firstQuery))
    return;
  Scorer<Tile> scorer(Band::ofQueries(p), firstQuery);
  const Sight sight = sightOf(p, entry, firstQuery, Tile::ownRows);
  const Span walk = scorer.walk(sight.any);
  auto keys = readerOf<Tile>(p, p.key, entry, walk, p.headSize);
  auto values = readerOf<Tile>(p, p.value, entry, walk, p.valueSize);
  auto startLoads = [&](int stage) {
    keys.startNext(otherTile(stage));
    values.startNext(otherTile(2 + stage));
  };
  queryTile.startLoad(regionOf<T>(p, p.query, entry, p.queries, p.headSize).below(firstQuery));
  startLoads(0);
  scorer.aim(p, launch.bias, entry, p.queries);
  PairDropout dropout;
  if (Tile::drops)
    dropout.start(p, entry, firstQuery);

  PairSoftmax softmax;
#pragma unroll
  for (int r = 0; r < 2; ++r)
    softmax.assume(r, sinkOf(p, entry, firstQuery + ownRow(r)) / scoreUnit(p));
  float out[Tile::head / 8][4] = {};
  Tile::awaitLoads();
  for (int firstKey = walk.begin, stage = 0; firstKey < walk.end;
       firstKey += Tile::otherRows, stage ^= 1) {
    if (firstKey + Tile::otherRows < walk.end)
      startLoads(stage ^ 1);
    if (scorer.meets(firstKey)) {
      typename Tile::Products scores;
      Tile::startProducts(scores, queryTile, otherTile(stage));
      Tile::await(scores);
      scorer.score(scores, p, launch.bias, firstKey);
      scorer.limitKeys(scores, p, entry, sight.all, firstKey);
      softmax.absorb(scores, scoreUnit(p) * log2OfE, out);
      if (Tile::drops)
        dropout.apply(scores, p, firstKey);
      typename Tile::Weights weights;
#pragma unroll
      for (int i = 0; i < Tile::otherRows / 8; ++i)
        Tile::round(weights, i, scores[i]);
      Tile::startSums(out, weights, otherTile(2 + stage));
      Tile::await(out);
    }
    Tile::awaitLoads();
  }

  float factors[2];
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const float total = softmax.total(r);
    factors[r] = total == 0 ? 0.0f : p.dropout.scale / total;
    if (const int query = firstQuery + ownRow(r);
        p.logSumExp.data && query < p.queries && laneColumn() == 0)
      store(logSumExpAt(p, entry, query), softmax.peaks[r] * scoreUnit(p) + logf(total));
  }
  queryTile.write(out, factors,
                  regionOf<T>(p, p.out, entry, p.queries, p.valueSize).below(firstQuery));
}

template <typename Tile>
cudaError_t launchWith(const AttentionProblem &p, cudaStream_t stream) {
  constexpr size_t bytes = size_t(2) * (Tile::OwnTile::elements + 4 * Tile::OtherTile::elements);
  return launchOnTiles<Tile, bytes>(attendOnTensorCores<Tile>, p, p, /*ownsKeys=*/false, 1, 1,
                                    stream);
}

} // namespace

cudaError_t launchTensorAttention(AttentionProblem problem, cudaStream_t stream) {
  markWideOperands(problem);
  return withVariant(problem, [&](auto variant) {
    using Kind = decltype(variant);
    if (widestHead(problem) <= 64)
      return launchWith<TensorTiling<Kind, 64, 1, 64, 4>>(problem, stream);
    if (widestHead(problem) <= 128)
      return launchWith<TensorTiling<Kind, 128, 2, 64, 2>>(problem, stream);
    return launchWith<TensorTiling<Kind, 256, 1, 32, 2>>(problem, stream);
  });
}

} // namespace kerf::cuda
