// Attention as calls of cuDNN, which knows one batch dimension and one of heads.
//
// Batch dimensions of [sequences, key heads, group] become one call, if the query's heads are
// evenly spaced. Dimensions that find no place become a series of calls.

#ifndef KERF_RUNTIME_CUDA_CUDNNCALLS_H
#define KERF_RUNTIME_CUDA_CUDNNCALLS_H

#include "kerf/Runtime/Program.h"

#include <array>

namespace kerf::cuda::cudnn {

enum Operand { Query, Key, Value, Out, LogSumExp, OutGrad, QueryGrad, KeyGrad, ValueGrad };
constexpr std::array allOperands = {Query,   Key,       Value,   Out,      LogSumExp,
                                    OutGrad, QueryGrad, KeyGrad, ValueGrad};
template <typename T>
using PerOperand = std::array<T, allOperands.size()>;

constexpr bool isPerKey(Operand operand) {
  return operand == Key || operand == Value || operand == KeyGrad || operand == ValueGrad;
}

/// Along [batch, head, row, column].
using Dims = std::array<int64_t, 4>;

constexpr Dims packedStrides(const Dims &sizes) {
  return {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], sizes[3], 1};
}

/// All that a plan depends on.
struct Shape {
  rt::DType dtype;
  int64_t batch = 1, keyHeads = 1;
  int64_t group = 1; ///< Query head h reads key head h / group.
  int64_t queries, keys, headSize, valueSize;
  bool causal = false;
  int64_t window = 0;
  bool hasLogSumExp = false, isGrad = false;
  /// The gradient then adds into the queries' gradients with atomics, in no fixed order. Otherwise
  /// it stores the scores' gradients in the workspace, and multiplies them by the keys afterwards.
  bool usesAtomics = false;
  PerOperand<Dims> strides = {};

  bool has(Operand operand) const {
    return operand < LogSumExp || isGrad || (operand == LogSumExp && hasLogSumExp);
  }
  Dims sizes(Operand operand) const;
  rt::DType typeOf(Operand operand) const { return operand == LogSumExp ? rt::DType::F32 : dtype; }
  /// Of the first element, in bytes.
  int64_t alignment(Operand operand) const {
    return operand != LogSumExp || (queries % 4 == 0 && strides[operand][2] == 1) ? 16 : 4;
  }
  auto operator<=>(const Shape &) const = default;
};

struct Call {
  Shape shape;
  PerOperand<int64_t> offsets = {}; ///< Into the arena.
  float scale = 1;
};

/// A gradient without atomics is split into calls whose scores take no more than this, as long as
/// each has a whole key head.
constexpr int64_t maxScoreBytes = int64_t(1) << 30;

/// The calls, in order, or why cuDNN cannot run the instruction. Its type has 16 bits.
Result<std::vector<Call>> callsOf(const rt::Attention &op);
Result<std::vector<Call>> callsOf(const rt::AttentionGrad &grad, bool usesAtomics);

} // namespace kerf::cuda::cudnn

#endif // KERF_RUNTIME_CUDA_CUDNNCALLS_H
