// Which tiles the queries' key ranges leave to a block. The ranges may come in any order, and the
// more they resemble their neighbours, the more is skipped.
//
// Every warp works these out for itself, so all of a warp must call them together.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_KEYRANGES_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_KEYRANGES_CUH

#include "AttentionOperands.cuh"
#include "Kernels/RowTeam.cuh"

#include <climits>

namespace kerf::cuda::attention {

constexpr int rangeTileQueries = rt::rangeTileQueries;

__device__ inline Span overlapOf(Span a, Span b) {
  return {maximum(a.begin, b.begin), minimum(a.end, b.end)};
}

__device__ inline bool isEmpty(Span span) { return span.begin >= span.end; }

__device__ inline bool covers(Span span, int first, int count) {
  return first >= span.begin && first + count <= span.end;
}

__device__ inline Span hullOf(Span a, Span b) {
  return isEmpty(b) ? a : Span{minimum(a.begin, b.begin), maximum(a.end, b.end)};
}

__device__ inline int largestInWarp(int number) { return reduceLanes<Max, warpLanes>(number); }

__device__ inline Span hullInWarp(Span own) {
  return {-largestInWarp(-own.begin), largestInWarp(own.end)};
}

/// Of `count` queries. Without ranges, they see every key.
__device__ inline Sight sightOf(const AttentionProblem &p, unsigned entry, int64_t first,
                                int count) {
  if (!p.keyBegins.data)
    return {{0, INT_MAX}, {0, INT_MAX}};
  Span any = {INT_MAX, 0}, all = {0, INT_MAX};
  const int64_t end = minimum(first + count, p.queries);
  for (int64_t query = first + threadIdx.x % warpLanes; query < end; query += warpLanes) {
    const Span range = rangeOf(p, entry, query);
    any = hullOf(any, range);
    all = overlapOf(all, range);
  }
  return {hullInWarp(any), {largestInWarp(all.begin), -largestInWarp(-all.end)}};
}

/// The queries of a group of entries that may see some of `keys`. `seenBy(entry, index)` gives the
/// keys that the run of `runLength` queries with that index may see.
template <typename SeenBy>
__device__ inline Span queriesThatSee(const AttentionGradProblem &g, unsigned firstEntry, Span keys,
                                      int runLength, SeenBy seenBy) {
  const AttentionProblem &p = g.forward;
  if (!p.keyBegins.data)
    return {0, INT_MAX};
  auto sharesRanges = [&](unsigned entry) {
    return rowOffset(p, p.keyBegins, entry, 0) == rowOffset(p, p.keyBegins, entry - 1, 0) &&
           rowOffset(p, p.keyEnds, entry, 0) == rowOffset(p, p.keyEnds, entry - 1, 0);
  };
  Span queries = {INT_MAX, 0};
  const int runs = (p.queries + runLength - 1) / runLength;
  for (unsigned entry = firstEntry; entry < firstEntry + g.group; ++entry) {
    if (entry > firstEntry && sharesRanges(entry))
      continue;
#pragma unroll 4
    for (int run = threadIdx.x % warpLanes; run < runs; run += warpLanes)
      if (!isEmpty(overlapOf(seenBy(entry, run), keys)))
        queries = hullOf(queries, {run * runLength, (run + 1) * runLength});
  }
  return hullInWarp(queries);
}

__device__ inline Sight *sightAt(const AttentionGradProblem &g, unsigned entry, int tile) {
  return g.sights + entry * ((g.forward.queries + rangeTileQueries - 1) / rangeTileQueries) + tile;
}

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_KEYRANGES_CUH
