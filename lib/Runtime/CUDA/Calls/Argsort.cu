// A block sorts one tile in shared memory, with a bitonic network. A tile holds a part of a long
// row, or several short rows. If only a few indices are wanted, the network builds runs of about
// that many, and then keeps the better half of each pair of runs.
//
// The tiles of a long row are then merged in pairs, with a launch for each round.

#include "Kernels/Kernel.cuh"
#include "LaunchCall.h"

#include "kerf/Runtime/SortedRuns.h"

namespace kerf::cuda {
namespace {

constexpr int tile = rt::Argsort::tile, threads = 256;
/// What a thread of a merge gives, after one search for its start.
constexpr int entriesPerThread = 8;

__device__ inline rt::NarrowEntry loadEntry(const rt::NarrowEntry *at) { return {load(&at->bits)}; }
__device__ inline rt::WideEntry loadEntry(const rt::WideEntry *at) {
  return {load(&at->high), load(&at->low)};
}
__device__ inline void storeEntry(rt::NarrowEntry *at, rt::NarrowEntry entry) {
  store(&at->bits, entry.bits);
}
__device__ inline void storeEntry(rt::WideEntry *at, rt::WideEntry entry) {
  store(&at->high, entry.high);
  store(&at->low, entry.low);
}

/// Where a launch leaves its runs. A row's only run is its result.
template <typename Entry>
struct Destination {
  rt::SortedRuns runs;
  int64_t rows, rowStride;
  Entry *entries;
  int64_t *out;

  __device__ void put(int64_t row, int64_t run, int64_t place, Entry entry) const {
    if (runs.span >= runs.length)
      store(out + row * runs.count + place, entry.index());
    else
      storeEntry(entries + row * rowStride + run * runs.longest() + place, entry);
  }
};

template <typename Bits, typename Entry>
struct Tiles {
  const Bits *keys;
  rt::KeyOrder<Bits> order;
  /// The logarithms of the span of a run, and of how many of its entries get sorted.
  int spanLog, keptLog;
  Destination<Entry> to;
};

/// Number `i` of the places that come in groups of 2^`groupLog`, one group in each 2^`strideLog`.
__device__ inline int spread(int i, int groupLog, int strideLog) {
  return (i >> groupLog << strideLog) | (i & ((1 << groupLog) - 1));
}

/// One step of the network, on the runs of 2^`keptLog` entries that start every 2^`strideLog`.
/// Each place whose bit `bit` is clear gets the lesser of itself and of place ^ `mask`.
template <typename Entry>
__device__ inline void orderPairs(Entry *entries, int keptLog, int strideLog, int bit, int mask) {
  for (int pair = threadIdx.x; pair < (tile / 2 >> (strideLog - keptLog)); pair += threads) {
    const int low = spread(spread(pair, bit, bit + 1), keptLog, strideLog), high = low ^ mask;
    const Entry a = entries[low], b = entries[high];
    if (b < a) {
      entries[low] = b;
      entries[high] = a;
    }
  }
  __syncthreads();
}

template <typename Bits, typename Entry>
__global__ void __launch_bounds__(threads) sortTiles(const Tiles<Bits, Entry> p) {
  Entry *entries = sharedMemory<Entry>();
  const rt::SortedRuns runs = p.to.runs;
  const int64_t run = blockIdx.x % runs.number();
  const int64_t firstRow = blockIdx.x / runs.number() * (tile >> p.spanLog);
  for (int i = threadIdx.x; i < tile; i += threads) {
    const int64_t row = firstRow + (i >> p.spanLog), index = run * tile + (i & (runs.span - 1));
    entries[i] = row < p.to.rows && index < runs.length
                     ? Entry::of(p.order(load(p.keys + row * runs.length + index)), index)
                     : Entry::none();
  }
  __syncthreads();

  for (int sizeLog = 1; sizeLog <= p.keptLog; ++sizeLog) {
    orderPairs(entries, p.keptLog, p.keptLog, sizeLog - 1, (1 << sizeLog) - 1);
    for (int bit = sizeLog - 2; bit >= 0; --bit)
      orderPairs(entries, p.keptLog, p.keptLog, bit, 1 << bit);
  }
  const int kept = 1 << p.keptLog;
  for (int strideLog = p.keptLog + 1; strideLog <= p.spanLog; ++strideLog) {
    for (int i = threadIdx.x; i < (tile >> (strideLog - p.keptLog)); i += threads) {
      const int own = spread(i, p.keptLog, strideLog);
      const Entry mirrored = entries[own ^ (1 << (strideLog - 1)) ^ (kept - 1)];
      if (mirrored < entries[own])
        entries[own] = mirrored;
    }
    __syncthreads();
    for (int bit = p.keptLog - 1; bit >= 0; --bit)
      orderPairs(entries, p.keptLog, strideLog, bit, 1 << bit);
  }

  for (int i = threadIdx.x; i < (tile >> (p.spanLog - p.keptLog)); i += threads) {
    const int64_t row = firstRow + (i >> p.keptLog), place = i & (kept - 1);
    if (row < p.to.rows && place < runs.size(run))
      p.to.put(row, run, place, entries[spread(i, p.keptLog, p.spanLog)]);
  }
}

template <typename Entry>
struct Merge {
  rt::SortedRuns runs;
  const Entry *entries;
  int64_t threadsPerRun;
  Destination<Entry> to;
};

template <typename Entry>
__global__ void __launch_bounds__(threads) mergeRuns(const Merge<Entry> p) {
  const int64_t thread = int64_t(blockIdx.x) * threads + threadIdx.x;
  const int64_t first = thread % p.threadsPerRun * entriesPerThread;
  const int64_t run = thread / p.threadsPerRun % p.to.runs.number();
  const int64_t row = thread / p.threadsPerRun / p.to.runs.number();
  if (row >= p.to.rows)
    return;
  const Entry *entries = p.entries + row * p.to.rowStride;
  p.runs.merge(
      run, first, first + entriesPerThread, [&](int64_t i) { return loadEntry(entries + i); },
      [&](int64_t place, Entry entry) { p.to.put(row, run, place, entry); });
}

/// Rounded up, and at most that of a tile.
int logarithmOf(int64_t size) {
  int log = 0;
  while ((1 << log) < std::min<int64_t>(size, tile))
    ++log;
  return log;
}

int64_t groupsOf(int64_t count, int64_t size) { return (count + size - 1) / size; }

template <typename Bits, typename Entry>
cudaError_t sortRows(const rt::Argsort &op, char *arena, cudaStream_t stream) {
  const int spanLog = logarithmOf(op.length);
  Destination<Entry> to = {{op.length, op.count, int64_t(1) << spanLog},
                           op.rows,
                           op.survivors(),
                           reinterpret_cast<Entry *>(arena + op.scratch),
                           reinterpret_cast<int64_t *>(arena + op.out)};
  const Tiles<Bits, Entry> tiles = {reinterpret_cast<const Bits *>(arena + op.keys),
                                    rt::KeyOrder<Bits>(op), spanLog, logarithmOf(op.count), to};
  cudaError_t status = launchBlocks<tile * sizeof(Entry)>(
      sortTiles<Bits, Entry>, tiles, groupsOf(op.rows, tile >> spanLog) * to.runs.number(), 1,
      threads, stream);

  for (int64_t toOtherHalf = op.rows * to.rowStride; status == cudaSuccess && to.runs.number() > 1;
       toOtherHalf = -toOtherHalf) {
    const Destination<Entry> from = to;
    to.runs = from.runs.merged();
    to.entries += toOtherHalf;
    const Merge<Entry> merge = {from.runs, from.entries,
                                groupsOf(to.runs.size(0), entriesPerThread), to};
    status = launchBlocks<0>(mergeRuns<Entry>, merge,
                             groupsOf(op.rows * to.runs.number() * merge.threadsPerRun, threads), 1,
                             threads, stream);
  }
  return status;
}

} // namespace

template <>
cudaError_t launchCall(const rt::Argsort &op, char *arena, cudaStream_t stream) {
  return rt::withEntries(op, [&](auto bits, auto entry) {
    return sortRows<decltype(bits), decltype(entry)>(op, arena, stream);
  });
}

} // namespace kerf::cuda
