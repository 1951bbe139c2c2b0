// A block owns a strip of columns in one group of rows, and each of its threads one column. It
// clears them, lists the indices that fall in its group, and adds their updates in order. So each
// element has one owner, and the same sum as on the CPU.
//
// Row r is in group r % groups, which spreads the commonest tokens, whose numbers are neighbours.

#include "Kernels/RowTeam.cuh"
#include "LaunchCall.h"

#include "kerf/Runtime/Calls/ScatterAdd.h"

namespace kerf::cuda {
namespace {

/// The call, with addresses in place of offsets.
struct Problem {
  int64_t count, rows, width;
  const void *updates;
  const int64_t *indices;
  void *out;
};

constexpr int threads = 256;
/// The indices that a thread tests at once. A window is those of the whole block.
constexpr int indicesPerThread = 8, window = threads * indicesPerThread;
/// The updates that a thread loads before it adds any, to hide their latency.
constexpr int updatesInFlight = 8;
/// Enough to fill a GPU several times. Every block reads all the indices, so more would only cost.
constexpr int64_t idealBlocks = 4096;

using Team = AdjacentTeam<threads, 1>;
/// In shared memory the list follows what the team's scan needs.
constexpr size_t sharedBytes = sizeof(int) * (Team::warps + window);

/// Lists, in order, which of the next `window` indices are in the group. Returns how many.
__device__ inline int listMatches(int *list, const int64_t *indices, int64_t count, int64_t rows,
                                  unsigned group, unsigned groups) {
  const int first = threadIdx.x * indicesPerThread;
  Run<int, indicesPerThread> matches;
#pragma unroll
  for (int e = 0; e < indicesPerThread; ++e) {
    const int64_t row = first + e < count ? load(indices + first + e) : -1;
    matches[e] = row >= 0 && row < rows && (row & (groups - 1)) == group;
  }
  Run<int, indicesPerThread> through = matches;
  int total = 0;
  Team::scan(through, total);
#pragma unroll
  for (int e = 0; e < indicesPerThread; ++e)
    if (matches[e])
      list[through[e] - 1] = first + e;
  __syncthreads();
  return total;
}

/// One column of the result. Its latest row stays in a register, so that a run of equal indices
/// never waits for memory.
template <typename T>
struct Column {
  T *top;
  int64_t width;
  int64_t row = -1;
  T sum = 0;

  __device__ void flush() const {
    if (row >= 0)
      store(top + row * width, sum);
  }

  __device__ void add(int64_t target, T update) {
    if (target != row) {
      flush();
      row = target;
      sum = load(top + row * width);
    }
    sum += update;
  }
};

/// `groups` is a power of two.
template <typename T>
__global__ void __launch_bounds__(threads)
    scatterAdd(const Problem p, unsigned strips, unsigned groups) {
  int *list = sharedMemory<int>() + Team::warps;
  const unsigned group = blockIdx.x / strips % groups, entry = blockIdx.x / strips / groups;
  const int64_t position = int64_t(blockIdx.x % strips) * threads + threadIdx.x;
  // A thread past the last column still helps with the indices.
  const bool hasColumn = position < p.width;
  const int64_t columnIndex = hasColumn ? position : 0;
  Column<T> column{static_cast<T *>(p.out) + entry * p.rows * p.width + columnIndex, p.width};

  for (int64_t row = group; hasColumn && row < p.rows; row += groups)
    store(column.top + row * p.width, T(0));

  for (int64_t first = 0; first < p.count; first += window) {
    const int64_t *indices = p.indices + entry * p.count + first;
    const T *updates =
        static_cast<const T *>(p.updates) + (entry * p.count + first) * p.width + columnIndex;
    const int matches = listMatches(list, indices, p.count - first, p.rows, group, groups);
    for (int next = 0; hasColumn && next < matches; next += updatesInFlight) {
      int64_t rows[updatesInFlight];
      T values[updatesInFlight];
#pragma unroll
      for (int e = 0; e < updatesInFlight; ++e) {
        const int match = list[minimum(next + e, matches - 1)];
        rows[e] = load(indices + match);
        values[e] = load(updates + match * p.width);
      }
#pragma unroll
      for (int e = 0; e < updatesInFlight; ++e)
        if (next + e < matches)
          column.add(rows[e], values[e]);
    }
    // The barriers of the next scan keep the list until every thread has read it.
  }
  column.flush();
}

} // namespace

template <>
cudaError_t launchCall(const rt::ScatterAdd &op, char *arena, cudaStream_t stream) {
  if (op.batch == 0 || op.rows == 0 || op.width == 0)
    return cudaSuccess;
  const int64_t blocksPerGroup = (op.width + threads - 1) / threads * op.batch;
  if (blocksPerGroup > INT32_MAX)
    return cudaErrorInvalidConfiguration;
  unsigned strips = blocksPerGroup / op.batch, groups = 1;
  while (groups < op.rows && 2 * blocksPerGroup * groups <= idealBlocks)
    groups *= 2;
  Problem problem = {op.count,
                     op.rows,
                     op.width,
                     arena + op.updates,
                     reinterpret_cast<int64_t *>(arena + op.indices),
                     arena + op.out};
  void *arguments[] = {&problem, &strips, &groups};
  return cudaLaunchKernel(op.dtype == rt::DType::F32 ? scatterAdd<float> : scatterAdd<double>,
                          dim3(blocksPerGroup * groups), dim3(threads), arguments, sharedBytes,
                          stream);
}

} // namespace kerf::cuda
