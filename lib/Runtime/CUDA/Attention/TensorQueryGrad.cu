// The first half of attention's gradient on tensor cores; AttentionGradKernel.cu has the formulas.
//
// A block owns a tile of queries, and sums dQ. It leaves each query's QueryNotes in the scratch,
// and the tile's Sight in the workspace, for TensorKeyGrad.cu.

#include "TensorScores.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

/// The product of one row of two matrices. The four lanes of a row work on it, and get it.
template <typename T>
__device__ inline float dotRows(const Region<T> &a, const Region<T> &b, int row) {
  const T *x = a.below(row).start, *y = b.below(row).start;
  const int columns = row < a.rows ? a.columns : 0, lane = threadIdx.x % lanesPerRow;
  float sum = 0;
  if (a.wide && b.wide) {
#pragma unroll 2
    for (int column = 8 * lane; column < columns; column += 8 * lanesPerRow) {
      const Run<T, 8> first = loadRun<8>(x + column), second = loadRun<8>(y + column);
#pragma unroll
      for (int e = 0; e < 8; ++e)
        sum += widen(first[e]) * widen(second[e]);
    }
  } else {
#pragma unroll 1
    for (int column = lane; column < columns; column += lanesPerRow)
      sum += widen(load(x + column)) * widen(load(y + column));
  }
  return reduceLanes<Sum, lanesPerRow>(sum);
}

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks)
    sumQueriesOnTensorCores(const TensorLaunch<AttentionGradProblem> launch) {
  using T = typename Tile::Element;
  using OtherTile = typename Tile::OtherTile;
  const AttentionGradProblem &g = launch.problem;
  const AttentionProblem &p = g.forward;
  const typename Tile::OwnTile queryTile = {sharedMemory<T>()},
                               outGradTile = {queryTile.data + queryTile.elements};
  auto otherTile = [&](int index) {
    return OtherTile{outGradTile.data + outGradTile.elements + index * OtherTile::elements};
  };

  const TileGrid::Place place = launch.grid.place();
  const unsigned entry = place.entry;
  const int firstQuery = (launch.grid.tiles - 1 - place.turn) * Tile::ownRows;
  auto ownRegion = [&](const AttentionOperand &operand, int columns) {
    return regionOf<T>(p, operand, entry, p.queries, columns).below(firstQuery);
  };
  Scorer<Tile> scorer(Band::ofQueries(p), firstQuery);
  static_assert(Tile::ownRows == rangeTileQueries);
  const Sight sight = sightOf(p, entry, firstQuery, Tile::ownRows);
  if (g.sights && threadIdx.x == 0)
    store(sightAt(g, entry, firstQuery / rangeTileQueries), sight);
  const Span walk = scorer.walk(sight.any);
  auto keys = readerOf<Tile>(p, p.key, entry, walk, p.headSize);
  auto values = readerOf<Tile>(p, p.value, entry, walk, p.valueSize);
  auto startLoads = [&](int stage) {
    keys.startNext(otherTile(stage));
    values.startNext(otherTile(2 + stage));
  };
  queryTile.startLoad(ownRegion(p.query, p.headSize));
  outGradTile.startLoad(ownRegion(g.outGrad, p.valueSize));
  startLoads(0);
  scorer.aim(p, launch.bias, entry, p.queries);
  PairDropout dropout;
  if (Tile::drops)
    dropout.start(p, entry, firstQuery);

  const float rate = scoreUnit(p) * log2OfE;
  PairSoftmax softmax;
  float means[2];
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const int query = firstQuery + ownRow(r);
    const bool isKnown = p.logSumExp.data && query < p.queries;
    softmax.assume(r, (isKnown ? load(logSumExpAt(p, entry, query)) : sinkOf(p, entry, query)) /
                          scoreUnit(p));
    means[r] = dotRows(ownRegion(p.out, p.valueSize), ownRegion(g.outGrad, p.valueSize), ownRow(r));
  }

  float queryGrad[Tile::head / 8][4] = {};
  Tile::awaitLoads();
  for (int firstKey = walk.begin, stage = 0; firstKey < walk.end;
       firstKey += Tile::otherRows, stage ^= 1) {
    if (firstKey + Tile::otherRows < walk.end)
      startLoads(stage ^ 1);
    if (scorer.meets(firstKey)) {
      typename Tile::Products weights, grads;
      Tile::startProducts(weights, queryTile, otherTile(stage));
      Tile::startProducts(grads, outGradTile, otherTile(2 + stage));
      Tile::template await<1>(weights);
      scorer.score(weights, p, launch.bias, firstKey);
      scorer.limitKeys(weights, p, entry, sight.all, firstKey);
      if (p.logSumExp.data)
        softmax.weigh(weights, rate);
      else
        softmax.absorb(weights, rate, queryGrad);
      Tile::await(grads);
      if (Tile::drops)
        dropout.apply(grads, p, firstKey);
      typename Tile::Weights scoreGrads;
#pragma unroll
      for (int i = 0; i < Tile::otherRows / 8; ++i) {
#pragma unroll
        for (int e = 0; e < 4; ++e)
          weights[i][e] *= grads[i][e] * p.dropout.scale - means[e / 2];
        Tile::round(scoreGrads, i, weights[i]);
      }
      Tile::startSums(queryGrad, scoreGrads, otherTile(stage));
      Tile::await(queryGrad);
    }
    Tile::awaitLoads();
  }

  float factors[2];
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const float total = softmax.total(r), power = total == 0 ? 0.0f : log2f(total);
    factors[r] = total == 0 ? 0.0f : p.scale / total;
    const int query = firstQuery + ownRow(r);
    if (query >= p.queries || laneColumn() != 0)
      continue;
    const int64_t index = entry * p.queries + query;
    store(reinterpret_cast<QueryNotes *>(g.scratch) + index,
          {softmax.base(r) + (g.totalPowers ? 0.0f : power / rate), means[r]});
    if (g.totalPowers)
      store(g.totalPowers + index, power);
    storeSinkGrad(g, entry, query, softmax.base(r) * scoreUnit(p), total == 0 ? 0.0f : 1 / total,
                  means[r]);
  }
  queryTile.write(queryGrad, factors, ownRegion(g.queryGrad, p.headSize));
}

template <typename Tile>
cudaError_t launchWith(const AttentionGradProblem &g, cudaStream_t stream) {
  constexpr size_t bytes = size_t(4) * (Tile::OwnTile::elements + 2 * Tile::OtherTile::elements);
  return launchOnTiles<Tile, bytes>(sumQueriesOnTensorCores<Tile>, g, g.forward,
                                    /*ownsKeys=*/false, 1, 1, stream);
}

} // namespace

cudaError_t launchTensorQueryGrad(AttentionGradProblem problem, cudaStream_t stream) {
  arrangeGradient(problem);
  return withVariant(problem.forward, [&](auto variant) {
    using Kind = decltype(variant);
    if (widestHead(problem.forward) <= 64)
      return launchWith<TensorTiling<Kind, 64, 1, 64, 3>>(problem, stream);
    if (widestHead(problem.forward) <= 128)
      return launchWith<TensorTiling<Kind, 128, 1, 64, 2>>(problem, stream);
    return launchWith<TensorTiling<Kind, 256, 1, 16, 2>>(problem, stream);
  });
}

} // namespace kerf::cuda
