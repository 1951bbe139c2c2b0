// The table is copied, unless it is written in place. Then each element that changes gets one
// thread, which takes its updates in order. So there are no atomics, and the bits are those of the
// CPU.
//
// A few updates are all given to the thread of their column. More are first sorted by their index,
// and the thread of the first that names a row takes all that do.

#include "Kernels/Kernel.cuh"
#include "LaunchCall.h"

#include "kerf/Runtime/Combiners.h"

namespace kerf::cuda {

template <>
cudaError_t launchCall(const rt::Argsort &op, char *arena, cudaStream_t stream);

namespace {

constexpr int threads = 256;
/// The updates that a thread loads before it applies any, to hide their latency.
constexpr int updatesInFlight = 8;

/// The call, with addresses in place of offsets.
template <typename T>
struct Problem {
  int64_t batch, count, rows, width;
  const T *updates;
  const int64_t *indices, *order;
  T *out;
};

template <typename Combine, typename T = typename Combine::Element>
__global__ void __launch_bounds__(threads) scatterInTurn(const Problem<T> p) {
  const int64_t thread = int64_t(blockIdx.x) * threads + threadIdx.x;
  const int64_t column = thread % p.width, entry = thread / p.width;
  if (entry >= p.batch)
    return;
  for (int64_t i = entry * p.count; i < (entry + 1) * p.count; ++i) {
    const int64_t row = load(p.indices + i);
    if (row < 0 || row >= p.rows)
      continue;
    T *element = p.out + (entry * p.rows + row) * p.width + column;
    store(element, Combine::apply(load(element), load(p.updates + i * p.width + column)));
  }
}

template <typename Combine, typename T = typename Combine::Element>
__global__ void __launch_bounds__(threads) scatterSorted(const Problem<T> p) {
  const int64_t thread = int64_t(blockIdx.x) * threads + threadIdx.x;
  const int64_t column = thread % p.width, first = thread / p.width % p.count;
  const int64_t entry = thread / p.width / p.count;
  if (entry >= p.batch)
    return;
  const int64_t *order = p.order + entry * p.count, *indices = p.indices + entry * p.count;
  const auto rowAt = [&](int64_t place) { return load(indices + load(order + place)); };
  const int64_t row = rowAt(first);
  if (row < 0 || row >= p.rows || (first > 0 && rowAt(first - 1) == row))
    return;

  const T *updates = p.updates + entry * p.count * p.width + column;
  T *element = p.out + (entry * p.rows + row) * p.width + column;
  T value = Combine::apply(load(element), load(updates + load(order + first) * p.width));
  for (int64_t next = first + 1; next < p.count && rowAt(next) == row; next += updatesInFlight) {
    bool isOwn[updatesInFlight];
    T values[updatesInFlight];
#pragma unroll
    for (int e = 0; e < updatesInFlight; ++e) {
      const int64_t i = load(order + minimum(next + e, p.count - 1));
      const int64_t target = load(indices + i);
      isOwn[e] = next + e < p.count && target == row;
      values[e] = load(updates + i * p.width);
    }
#pragma unroll
    for (int e = 0; e < updatesInFlight; ++e)
      if (isOwn[e])
        value = Combine::apply(value, values[e]);
  }
  store(element, value);
}

template <typename Combine>
cudaError_t scatter(const rt::Scatter &op, char *arena, cudaStream_t stream) {
  using T = typename Combine::Element;
  const bool sorts = op.count > rt::Scatter::mostUnsorted;
  cudaError_t status = op.table == op.out
                           ? cudaSuccess
                           : cudaMemcpyAsync(arena + op.out, arena + op.table,
                                             op.batch * op.rows * op.width * sizeof(T),
                                             cudaMemcpyDeviceToDevice, stream);
  if (status == cudaSuccess && sorts)
    status = launchCall(op.sortOfIndices(), arena, stream);
  if (status != cudaSuccess)
    return status;
  const Problem<T> problem = {op.batch,
                              op.count,
                              op.rows,
                              op.width,
                              reinterpret_cast<const T *>(arena + op.updates),
                              reinterpret_cast<const int64_t *>(arena + op.indices),
                              reinterpret_cast<const int64_t *>(arena + op.scratch),
                              reinterpret_cast<T *>(arena + op.out)};
  void (*kernel)(Problem<T>) = scatterInTurn<Combine>;
  if (sorts)
    kernel = scatterSorted<Combine>;
  const int64_t work = op.batch * (sorts ? op.count : 1) * op.width;
  return launchBlocks<0>(kernel, problem, (work + threads - 1) / threads, 1, threads, stream);
}

} // namespace

template <>
cudaError_t launchCall(const rt::Scatter &op, char *arena, cudaStream_t stream) {
  return rt::withCombine(
      op, [&](auto combine) { return scatter<decltype(combine)>(op, arena, stream); });
}

} // namespace kerf::cuda
