// How the attention kernels read and write device memory.
//
// Tiles are widened to f32 on their way into shared memory. The element type is therefore a
// run-time value, and there is a third as much to compile.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONOPERANDS_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONOPERANDS_CUH

#include "AttentionKernel.h"
#include "Kernels/Kernel.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <initializer_list>
#include <utility>

namespace kerf::cuda::attention {

constexpr int side = 16;
constexpr int threads = side * side;

__device__ inline float widen(float value) { return value; }
__device__ inline float widen(__half value) { return __half2float(value); }
__device__ inline float widen(__nv_bfloat16 value) { return __bfloat162float(value); }

/// Calls `action` with a null pointer to the C++ type of `dtype`.
template <typename Action>
__device__ inline void withElementType(cudaDataType dtype, Action action) {
  if (dtype == CUDA_R_32F)
    action(static_cast<float *>(nullptr));
  else if (dtype == CUDA_R_16BF)
    action(static_cast<__nv_bfloat16 *>(nullptr));
  else
    action(static_cast<__half *>(nullptr));
}

__device__ inline float4 &quadAt(float *address) { return *reinterpret_cast<float4 *>(address); }

template <typename T, int Width>
__device__ inline void widenInto(float *to, const Run<T, Width> &run) {
#pragma unroll
  for (int e = 0; e < Width; e += 4)
    quadAt(to + e) = {widen(run[e]), widen(run[e + 1]), widen(run[e + 2]), widen(run[e + 3])};
}

/// Where a row of one batch entry starts, in elements.
__device__ inline int64_t rowOffset(const AttentionProblem &problem,
                                    const AttentionOperand &operand, unsigned entry, int64_t row) {
  int64_t offset = row * operand.rowStride;
#pragma unroll
  for (int d = attentionBatchDims - 1; d >= 0; --d) {
    const unsigned outer = d > 0 ? problem.batch[d].quotientOf(entry) : 0;
    offset += (entry - outer * unsigned(problem.batch[d].size)) * operand.batchStrides[d];
    entry = outer;
  }
  return offset;
}

/// Fills a tile from the `rows` x `columns` matrix at `start`. Further rows are zeros, and so are
/// further columns up to a multiple of 4.
template <int Rows, int Pitch>
__device__ inline void loadTile(float *tile, cudaDataType dtype, const AttentionOperand &operand,
                                int64_t start, int64_t rows, unsigned columns) {
  withElementType(dtype, [&](auto *tag) {
    using T = std::remove_pointer_t<decltype(tag)>;
    const T *source = static_cast<const T *>(operand.data) + start;
    if (!operand.wide) {
      const unsigned padded = (columns + 3) / 4 * 4;
#pragma unroll 1
      for (unsigned i = threadIdx.x; i < Rows * padded; i += threads) {
        const unsigned row = i / padded, column = i % padded;
        tile[row * Pitch + column] = row < rows && column < columns
                                         ? widen(load(source + row * operand.rowStride + column))
                                         : 0.0f;
      }
      return;
    }
    constexpr int width = 16 / sizeof(T);
    const unsigned runs = columns / width;
#pragma unroll 2
    for (unsigned i = threadIdx.x; i < Rows * runs; i += threads) {
      const unsigned row = i / runs, column = i % runs * width;
      const Run<T, width> run =
          row < rows ? loadRun<width>(source + row * operand.rowStride + column) : Run<T, width>{};
      widenInto(tile + row * Pitch + column, run);
    }
  });
}

/// The keys that a query's range leaves it. There must be ranges.
__device__ inline Span rangeOf(const AttentionProblem &p, unsigned entry, int64_t query) {
  auto read = [&](const AttentionOperand &bound) {
    const int given =
        load(static_cast<const int *>(bound.data) + rowOffset(p, bound, entry, query));
    return int(maximum<int64_t>(0, minimum<int64_t>(given, p.keys)));
  };
  return query < p.queries ? Span{read(p.keyBegins), read(p.keyEnds)} : Span{0, 0};
}

/// The score of a query and a key whose product is `product`, or -inf if the key is hidden.
__device__ inline float scoreOf(const AttentionProblem &p, unsigned entry, int64_t maskStart,
                                int64_t firstPosition, int64_t query, int64_t key, float product) {
  const int64_t age = firstPosition + query - key;
  if (query >= p.queries || key >= p.keys || (p.causal && age < 0) || (p.window && age >= p.window))
    return -INFINITY;
  if (p.keyBegins.data)
    if (const Span range = rangeOf(p, entry, query); key < range.begin || key >= range.end)
      return -INFINITY;
  float score = product * p.scale;
  if (p.softCap > 0)
    score = p.softCap * tanhf(score / p.softCap);
  if (!p.mask.data)
    return score;
  const int64_t offset = maskStart + query * p.mask.rowStride + key * p.mask.columnStride;
  if (p.maskIsBool)
    return load(static_cast<const uint8_t *>(p.mask.data) + offset) ? score : -INFINITY;
  withElementType(p.dtype, [&](auto *tag) {
    score += widen(load(static_cast<decltype(tag)>(p.mask.data) + offset));
  });
  return score;
}

/// The derivative of the soft cap, or 1.
__device__ inline float capSlope(const AttentionProblem &p, float product) {
  const float squashed = p.softCap > 0 ? tanhf(product * p.scale / p.softCap) : 0.0f;
  return 1 - squashed * squashed;
}

/// -inf if there are no sinks, and past the last query.
__device__ inline float sinkOf(const AttentionProblem &p, unsigned entry, int64_t query) {
  const auto *sinks = static_cast<const float *>(p.sinks.data);
  return sinks && query < p.queries ? load(sinks + rowOffset(p, p.sinks, entry, query)) : -INFINITY;
}

/// A sink's value is zero, so its gradient is -P * rowsum(dO * O).
__device__ inline void storeSinkGrad(const AttentionGradProblem &g, unsigned entry, int64_t query,
                                     float base, float normalizer, float mean) {
  if (auto *grads = static_cast<float *>(g.sinksGrad.data))
    store(grads + rowOffset(g.forward, g.sinksGrad, entry, query),
          -expf(sinkOf(g.forward, entry, query) - base) * normalizer * mean);
}

__device__ inline float *logSumExpAt(const AttentionProblem &p, unsigned entry, int64_t query) {
  return static_cast<float *>(p.logSumExp.data) + rowOffset(p, p.logSumExp, entry, query);
}

/// The state of the dropout's hash for one query, or 0 past the last.
__device__ inline uint64_t rowStateOf(const AttentionProblem &p, unsigned entry, int64_t query) {
  const auto *states = static_cast<const int64_t *>(p.rowState.data);
  return query < p.queries ? load(states + rowOffset(p, p.rowState, entry, query)) : 0;
}

/// Applies the dropout, if there is one, to a thread's share of a query's weights or of their
/// gradients.
template <typename Tile>
__device__ inline void dropAlongKeys(float (&row)[Tile::other], const AttentionProblem &p,
                                     unsigned entry, int64_t query, int64_t firstKey) {
  if (!p.rowState.data)
    return;
  const uint64_t state = rowStateOf(p, entry, query);
#pragma unroll
  for (int c = 0; c < Tile::other; ++c)
    row[c] = p.dropout.keeps(state, firstKey + Tile::otherRow(c)) ? row[c] * p.dropout.scale : 0.0f;
}

/// Writes four columns, or as many as the row has left.
__device__ inline void storeQuad(cudaDataType dtype, const AttentionOperand &operand,
                                 int64_t offset, int columnsLeft, float4 quad) {
  withElementType(dtype, [&](auto *tag) {
    using T = std::remove_pointer_t<decltype(tag)>;
    T *target = static_cast<T *>(operand.data) + offset;
    const Run<T, 4> run = {{T(quad.x), T(quad.y), T(quad.z), T(quad.w)}};
    if (operand.wide) {
      storeRun(target, run);
      return;
    }
#pragma unroll
    for (int e = 0; e < 4; ++e)
      if (e < columnsLeft)
        store(target + e, run[e]);
  });
}

inline void markIfWide(AttentionOperand &operand, int64_t columns, cudaDataType dtype) {
  int64_t strides = columns | operand.rowStride;
  for (int64_t stride : operand.batchStrides)
    strides |= stride;
  operand.wide = strides * (dtype == CUDA_R_32F ? 4 : 2) % 16 == 0 &&
                 reinterpret_cast<uintptr_t>(operand.data) % 16 == 0;
}

inline void markWideOperands(AttentionProblem &p) {
  markIfWide(p.query, p.headSize, p.dtype);
  markIfWide(p.key, p.headSize, p.dtype);
  markIfWide(p.value, p.valueSize, p.dtype);
  markIfWide(p.out, p.valueSize, p.dtype);
}

inline int64_t entriesOf(const AttentionProblem &p) {
  int64_t entries = 1;
  for (const Divisor &dim : p.batch)
    entries *= dim.size;
  return entries;
}

inline int widestHead(const AttentionProblem &p) {
  return p.headSize > p.valueSize ? p.headSize : p.valueSize;
}

/// Moves the batch dimensions that the keys' gradients are summed over to the end, which makes the
/// entries of a group adjacent.
inline void gatherGroups(AttentionGradProblem &g) {
  AttentionProblem &p = g.forward;
  g.group = 1;
  for (int d = attentionBatchDims - 1, last = d; d >= 0; --d) {
    if (p.batch[d].size == 0 || (p.key.batchStrides[d] | p.value.batchStrides[d] |
                                 g.keyGrad.batchStrides[d] | g.valueGrad.batchStrides[d]) != 0)
      continue;
    g.group *= p.batch[d].size;
    std::swap(p.batch[d], p.batch[last]);
    for (AttentionOperand *operand :
         {&p.query, &p.key, &p.value, &p.out, &p.mask, &p.biases, &p.rowState, &p.logSumExp,
          &p.sinks, &p.keyBegins, &p.keyEnds, &g.sinksGrad, &g.outGrad, &g.queryGrad, &g.keyGrad,
          &g.valueGrad})
      std::swap(operand->batchStrides[d], operand->batchStrides[last]);
    --last;
  }
}

inline void arrangeGradient(AttentionGradProblem &problem) {
  AttentionProblem &p = problem.forward;
  if (p.mask.data && !p.maskIsBool)
    p.logSumExp = {};
  gatherGroups(problem);
  markWideOperands(p);
  markIfWide(problem.outGrad, p.valueSize, p.dtype);
  markIfWide(problem.queryGrad, p.headSize, p.dtype);
  markIfWide(problem.keyGrad, p.headSize, p.dtype);
  markIfWide(problem.valueGrad, p.valueSize, p.dtype);
}

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONOPERANDS_CUH
