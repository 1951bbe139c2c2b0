// The second half of attention's gradient on tensor cores; AttentionGradKernel.cu has the formulas.
//
// A block owns a tile of keys, and sums dK and dV over every head that shares them. Its products
// are transposed: a thread's own rows are keys, and its columns are queries.

#include "TensorScores.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

/// Two sums of more columns would not fit in the registers, so wider heads take several blocks.
constexpr int mostSumColumns = 128;

/// What a block needs to know of each query of a tile.
template <int Count>
struct QueryFacts {
  QueryNotes notes[Count];
  uint64_t states[Count];
  float totalPowers[Count];
};

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks)
    sumKeysOnTensorCores(const TensorLaunch<AttentionGradProblem> launch) {
  using T = typename Tile::Element;
  using OtherTile = typename Tile::OtherTile;
  using Facts = QueryFacts<Tile::otherRows>;
  constexpr int columns = Tile::head < mostSumColumns ? Tile::head : mostSumColumns;
  const AttentionGradProblem &g = launch.problem;
  const AttentionProblem &p = g.forward;
  const typename Tile::OwnTile keyTile = {sharedMemory<T>()},
                               valueTile = {keyTile.data + keyTile.elements};
  const int firstColumn = columns < Tile::head ? blockIdx.y * columns : 0;
  auto otherTile = [&](int index, int column = 0) {
    return OtherTile{valueTile.data + valueTile.elements + index * OtherTile::elements +
                     column * Tile::otherRows};
  };
  Facts *allFacts = reinterpret_cast<Facts *>(otherTile(4).data);

  const TileGrid::Place place = launch.grid.place();
  const unsigned firstEntry = place.entry * g.group;
  const int firstKey = place.turn * Tile::ownRows;
  auto ownRegion = [&](const AttentionOperand &operand, int size) {
    return regionOf<T>(p, operand, firstEntry, p.keys, size).below(firstKey);
  };
  Scorer<Tile> scorer(Band::ofKeys(p), firstKey);
  const Span walk = scorer.walk(
      queriesThatSee(g, firstEntry, {firstKey, firstKey + Tile::ownRows}, rangeTileQueries,
                     [&](unsigned entry, int tile) { return load(sightAt(g, entry, tile)).any; }));
  keyTile.startLoad(ownRegion(p.key, p.headSize));
  valueTile.startLoad(ownRegion(p.value, p.valueSize));

  const float rate = scoreUnit(p) * log2OfE;
  const uint64_t advances[] = {(firstKey + ownRow(0)) * DropoutHash::increment,
                               (firstKey + ownRow(1)) * DropoutHash::increment};
  float keyGrad[columns / 8][4] = {}, valueGrad[columns / 8][4] = {};
  for (unsigned entry = firstEntry; entry < firstEntry + g.group; ++entry) {
    auto queries = readerOf<Tile>(p, p.query, entry, walk, p.headSize);
    auto outGrads = readerOf<Tile>(p, g.outGrad, entry, walk, p.valueSize);
    const int64_t firstState = rowOffset(p, p.rowState, entry, 0);
    auto startLoads = [&](int firstQuery, int stage) {
      queries.startNext(otherTile(stage));
      outGrads.startNext(otherTile(2 + stage));
      if (threadIdx.x >= Tile::otherRows)
        return;
      Facts &facts = allFacts[stage];
      const int query = firstQuery + threadIdx.x;
      const int64_t index = entry * p.queries + query;
      startCopy<8>(facts.notes + threadIdx.x, g.scratch + 2 * index, query < walk.end);
      if (g.totalPowers)
        startCopy<4>(facts.totalPowers + threadIdx.x, g.totalPowers + index, query < walk.end);
      if (const auto *states = static_cast<const int64_t *>(p.rowState.data); Tile::drops)
        startCopy<8>(facts.states + threadIdx.x, states + firstState + query * p.rowState.rowStride,
                     query < walk.end);
    };
    startLoads(walk.begin, 0);
    scorer.aim(p, launch.bias, entry, p.keys);
    Tile::awaitLoads();

    for (int firstQuery = walk.begin, stage = 0; firstQuery < walk.end;
         firstQuery += Tile::otherRows, stage ^= 1) {
      if (firstQuery + Tile::otherRows < walk.end)
        startLoads(firstQuery + Tile::otherRows, stage ^ 1);
      if (scorer.meets(firstQuery)) {
        const Facts &facts = allFacts[stage];
        typename Tile::Products weights, grads;
        Tile::startProducts(weights, keyTile, otherTile(stage));
        Tile::startProducts(grads, valueTile, otherTile(2 + stage));
        Tile::template await<1>(weights);
        scorer.score(weights, p, launch.bias, firstQuery);
        scorer.limitQueries(weights, g, entry, firstQuery);
        auto weigh = [&](auto hasPowers) {
#pragma unroll
          for (int c = 0; c < Tile::otherRows / 2; ++c) {
            const int query = c / 4 * 8 + laneColumn() + c % 2;
            float &x = weights[c / 4][c % 4];
            x = (x - facts.notes[query].base) * rate;
            x = powerOfTwo(decltype(hasPowers)::value ? x - facts.totalPowers[query] : x);
          }
        };
        g.totalPowers ? weigh(std::true_type()) : weigh(std::false_type());

        Tile::await(grads);
        typename Tile::Weights kept, scoreGrads;
#pragma unroll
        for (int i = 0; i < Tile::otherRows / 8; ++i) {
#pragma unroll
          for (int e = 0; e < 4; ++e) {
            const int query = 8 * i + laneColumn() + e % 2;
            const float weight = weights[i][e];
            if (Tile::drops && !isKept(p, facts.states[query] + advances[e / 2]))
              weights[i][e] = 0;
            const float mean = facts.notes[query].mean;
            grads[i][e] = Tile::drops
                              ? weights[i][e] * p.dropout.scale * grads[i][e] - weight * mean
                              : weight * (grads[i][e] - mean);
          }
          Tile::round(kept, i, weights[i]);
          Tile::round(scoreGrads, i, grads[i]);
        }
        Tile::startSums(valueGrad, kept, otherTile(2 + stage, firstColumn));
        Tile::startSums(keyGrad, scoreGrads, otherTile(stage, firstColumn));
        Tile::await(valueGrad);
        Tile::await(keyGrad);
      }
      Tile::awaitLoads();
    }
  }

  using SumTile = SharedTile<T, Tile::ownRows, columns, Tile::threads>;
  SumTile{keyTile.data}.write(keyGrad, {p.scale, p.scale},
                              ownRegion(g.keyGrad, p.headSize).rightOf(firstColumn));
  SumTile{valueTile.data}.write(valueGrad, {p.dropout.scale, p.dropout.scale},
                                ownRegion(g.valueGrad, p.valueSize).rightOf(firstColumn));
}

template <typename Tile>
cudaError_t launchWith(const AttentionGradProblem &g, cudaStream_t stream) {
  constexpr size_t bytes = size_t(4) * (Tile::OwnTile::elements + 2 * Tile::OtherTile::elements) +
                           2 * sizeof(QueryFacts<Tile::otherRows>);
  return launchOnTiles<Tile, bytes>(sumKeysOnTensorCores<Tile>, g, g.forward, /*ownsKeys=*/true,
                                    g.group, (Tile::head + mostSumColumns - 1) / mostSumColumns,
                                    stream);
}

} // namespace

cudaError_t launchTensorKeyGrad(AttentionGradProblem problem, cudaStream_t stream) {
  arrangeGradient(problem);
  return withVariant(problem.forward, [&](auto variant) {
    using Kind = decltype(variant);
    if (widestHead(problem.forward) <= 64)
      return launchWith<TensorTiling<Kind, 64, 1, 64, Kind::drops ? 2 : 3>>(problem, stream);
    if (widestHead(problem.forward) <= 128)
      return launchWith<TensorTiling<Kind, 128, 1, 64, 2>>(problem, stream);
    return launchWith<TensorTiling<Kind, 256, 1, 16, 2>>(problem, stream);
  });
}

} // namespace kerf::cuda
