// Attention for a few queries, as in decoding. A block's own rows are the queries of the heads that
// share keys, so it reads each key and value once for all of them. The keys that those rows see are
// known only at run time. Each block works them out and takes its part, and a second kernel merges
// the parts in a fixed order.

#include "AttentionTile.cuh"
#include "TileInFlight.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;
using rt::attention::KeySplit;

static_assert(KeySplit::blockRows == side);

struct SplitProblem {
  AttentionProblem forward; ///< Its entries that share keys are adjacent.
  unsigned groupRows;       ///< The queries of those entries together.
  KeySplit split;
  float *workspace;

  /// Rows are numbered through the entries, and then through the queries.
  __device__ unsigned entryOf(unsigned row) const { return row / unsigned(forward.queries); }
  __device__ int queryOf(unsigned row) const { return row % unsigned(forward.queries); }
  __device__ float *partOf(unsigned row, unsigned part) const {
    return workspace + (int64_t(row) * split.parts + part) * split.partFloats;
  }
};

/// The keys that causality, the window and its range leave to a row.
__device__ inline Span keysOf(const SplitProblem &s, unsigned row, int64_t firstPosition) {
  const AttentionProblem &p = s.forward;
  const int64_t position = firstPosition + s.queryOf(row);
  auto bounded = [&](int64_t key) { return int(maximum<int64_t>(0, minimum(key, p.keys))); };
  const Span keys = {p.window ? bounded(maximum<int64_t>(position, 0) - p.window + 1) : 0,
                     bounded(p.causal ? position + 1 : p.keys)};
  return p.keyBegins.data ? overlapOf(keys, rangeOf(p, s.entryOf(row), s.queryOf(row))) : keys;
}

/// The block's part of the keys that its `rows` see, in whole tiles from the first of those.
__device__ inline Span keysOfBlock(const SplitProblem &s, unsigned firstRow, int rows,
                                   int64_t firstPosition) {
  const Span own = keysOf(s, firstRow + minimum<int>(threadIdx.x % side, rows - 1), firstPosition);
  const Span all = hullInWarp(hullOf({KeySplit::mostKeys, 0}, own));
  const int tiles = (maximum(all.end - all.begin, 0) + KeySplit::tileKeys - 1) / KeySplit::tileKeys;
  const int length = (tiles + s.split.parts - 1) / s.split.parts * KeySplit::tileKeys;
  const int begin = all.begin + blockIdx.y * length;
  return {begin, minimum(all.end, begin + length)};
}

/// Writes four columns of a row's output. The first four bring the logSumExp with them.
__device__ inline void finishQuad(const SplitProblem &s, unsigned row, int column, float peak,
                                  float total, float4 sum) {
  const AttentionProblem &p = s.forward;
  const unsigned entry = s.entryOf(row);
  storeQuad(p.dtype, p.out, rowOffset(p, p.out, entry, s.queryOf(row)) + column,
            p.valueSize - column, total == 0 ? float4{} : scaled(sum, 1 / total));
  if (p.logSumExp.data && column == 0)
    store(logSumExpAt(p, entry, s.queryOf(row)), total == 0 ? -INFINITY : peak + logf(total));
}

/// The threads of a grid row copy its query, with zeros up to a multiple of 4.
__device__ inline void loadQuery(float *to, const AttentionProblem &p, unsigned entry, int query) {
  const int64_t start = rowOffset(p, p.query, entry, query);
  withElementType(p.dtype, [&](auto *tag) {
    const auto *from = static_cast<decltype(tag)>(p.query.data) + start;
    for (int d = threadIdx.x % side; d < (p.headSize + 3) / 4 * 4; d += side)
      to[d] = d < p.headSize ? widen(load(from + d)) : 0.0f;
  });
}

template <int Head>
using TileOf = Tiling<Head, 1, KeySplit::tileKeys / side>;

/// Without the second bound, ptxas aims at more blocks on a multiprocessor, and spills.
template <int Head>
__global__ void __launch_bounds__(threads, Head > 128 ? 1 : 2) attendToPart(const SplitProblem s) {
  using Tile = TileOf<Head>;
  const AttentionProblem &p = s.forward;
  float *queryTile = sharedMemory<float>();
  float *keyOrValueTile = queryTile + Tile::ownFloats;
  float *weightTile = keyOrValueTile + Tile::otherFloats;

  const unsigned blocksInGroup = (s.groupRows + side - 1) / side;
  const unsigned skipped = blockIdx.x % blocksInGroup * side;
  const unsigned firstRow = blockIdx.x / blocksInGroup * s.groupRows + skipped;
  const int rows = minimum<unsigned>(side, s.groupRows - skipped);
  // A warp that has no row only helps to load. Half a warp that has none repeats the last.
  const bool warpComputes = int(threadIdx.x / warpLanes * (warpLanes / side)) < rows;
  const unsigned row = firstRow + minimum(Tile::ownRow(0), rows - 1);
  const unsigned entry = s.entryOf(row);
  const int query = s.queryOf(row);

  const int64_t firstPosition = p.firstPosition ? load(p.firstPosition) : 0;
  const Span keys = keysOfBlock(s, firstRow, rows, firstPosition);
  const int begin = keys.begin, end = keys.end;

  TileInFlight<Tile::otherRows, Tile::pitch, Head> next;
  auto request = [&](const AttentionOperand &operand, int first, int columns) {
    next.request(p.dtype, operand, rowOffset(p, operand, entry, first), end - first, columns);
  };
  auto deliver = [&](const AttentionOperand &operand, int first, int columns) {
    next.deliver(keyOrValueTile, p.dtype, operand, rowOffset(p, operand, entry, first), end - first,
                 columns);
  };
  request(p.key, begin, p.headSize);
  if (warpComputes && begin < end)
    loadQuery(queryTile + Tile::ownRow(0) * Tile::pitch, p, entry, query);
  const int64_t maskStart = rowOffset(p, p.mask, entry, 0);
  OnlineSoftmax softmax;
  softmax.assume(blockIdx.y == 0 ? sinkOf(p, entry, query) : -INFINITY);
  typename Tile::Sums sums = {};
  for (int firstKey = begin; firstKey < end; firstKey += Tile::otherRows) {
    deliver(p.key, firstKey, p.headSize);
    request(p.value, firstKey, p.valueSize);
    __syncthreads();
    if (warpComputes) {
      typename Tile::Products weights;
      Tile::multiply(weights, queryTile, keyOrValueTile, p.headSize);
#pragma unroll
      for (int c = 0; c < Tile::other; ++c)
        weights[0][c] = scoreOf(p, entry, maskStart, firstPosition, query,
                                firstKey + Tile::otherRow(c), weights[0][c]);
      Tile::scaleRow(sums[0], softmax.absorb(weights[0]));
      Tile::publish(weightTile, weights);
    }
    __syncthreads();
    deliver(p.value, firstKey, p.valueSize);
    request(p.key, firstKey + Tile::otherRows, p.headSize);
    __syncthreads();
    if (warpComputes)
      Tile::accumulate(sums, weightTile, keyOrValueTile, minimum(Tile::otherRows, end - firstKey),
                       p.valueSize);
    __syncthreads();
  }

  const float total = reduceLanes<Sum, side>(softmax.share);
  if (Tile::ownRow(0) >= rows)
    return;
  auto *part = s.split.parts > 1 ? reinterpret_cast<float4 *>(s.partOf(row, blockIdx.y)) : nullptr;
  if (part && threadIdx.x % side == 0)
    store(part, float4{softmax.peak, total, 0, 0});
#pragma unroll
  for (int q = 0; q < Tile::quads; ++q) {
    if (Tile::column(q) >= p.valueSize)
      continue;
    if (part)
      store(part + 1 + Tile::column(q) / 4, sums[0][q]);
    else
      finishQuad(s, row, Tile::column(q), softmax.peak, total, sums[0][q]);
  }
}

constexpr int mergeLanes = 8, mergeColumns = 64;

/// A block takes some columns of one row. Each four have `mergeLanes` threads, which share the
/// parts.
__global__ void __launch_bounds__(mergeColumns / 4 * mergeLanes) mergeParts(const SplitProblem s) {
  const unsigned row = blockIdx.x;
  const int lane = threadIdx.x % mergeLanes;
  const int column = blockIdx.y * mergeColumns + threadIdx.x / mergeLanes * 4;
  const bool exists = column < s.forward.valueSize;

  float peak = -INFINITY;
#pragma unroll 4
  for (int part = lane; part < s.split.parts; part += mergeLanes)
    peak = maximum(peak, load(s.partOf(row, part)));
  peak = reduceLanes<Max, mergeLanes>(peak);

  float total = 0;
  float4 sum = {};
#pragma unroll 4
  for (int part = lane; exists && part < s.split.parts; part += mergeLanes) {
    const auto *stored = reinterpret_cast<const float4 *>(s.partOf(row, part));
    const float4 softmax = load(stored), own = load(stored + 1 + column / 4);
    if (softmax.y == 0)
      continue;
    const float factor = expf(softmax.x - peak);
    total += factor * softmax.y;
    addScaled(sum, factor, own);
  }
  auto together = [](float share) { return reduceLanes<Sum, mergeLanes>(share); };
  total = together(total);
  sum = {together(sum.x), together(sum.y), together(sum.z), together(sum.w)};
  if (exists && lane == 0)
    finishQuad(s, row, column, peak, total, sum);
}

template <int Head>
cudaError_t launchParts(const SplitProblem &s, int64_t blocks, cudaStream_t stream) {
  using Tile = TileOf<Head>;
  return launchBlocks<sizeof(float) * (Tile::ownFloats + Tile::otherFloats + Tile::weightFloats)>(
      attendToPart<Head>, s, blocks, s.split.parts, threads, stream);
}

} // namespace

cudaError_t launchSplitAttention(const AttentionProblem &problem, const KeySplit &split,
                                 float *workspace, cudaStream_t stream) {
  const int head = widestHead(problem);
  if (head > rt::maxAttentionHeadSize || entriesOf(problem) * problem.queries > INT32_MAX)
    return cudaErrorInvalidValue;
  // With no gradients to keep them apart, all entries that share keys and values form a group.
  AttentionGradProblem grouped = {};
  grouped.forward = problem;
  gatherGroups(grouped);
  markWideOperands(grouped.forward);
  const SplitProblem s = {grouped.forward, unsigned(grouped.group * problem.queries), split,
                          workspace};
  const int64_t blocks = entriesOf(problem) / grouped.group * ((s.groupRows + side - 1) / side);
  const cudaError_t status = head <= 64    ? launchParts<64>(s, blocks, stream)
                             : head <= 128 ? launchParts<128>(s, blocks, stream)
                                           : launchParts<256>(s, blocks, stream);
  if (status != cudaSuccess || split.parts == 1)
    return status;
  return launchBlocks<0>(mergeParts, s, entriesOf(problem) * problem.queries,
                         (problem.valueSize + mergeColumns - 1) / mergeColumns,
                         mergeColumns / 4 * mergeLanes, stream);
}

} // namespace kerf::cuda
