// Attention as calls of cuDNN, which knows one batch dimension and one of heads.
//
// Batch dimensions of [sequences, key heads, group] become one call, if the query's heads are
// evenly spaced. Dimensions that find no place become a series of calls.

#ifndef KERF_RUNTIME_ATTENTIONCALLS_H
#define KERF_RUNTIME_ATTENTIONCALLS_H

#include "kerf/Runtime/AttentionChoice.h"

#include <array>

namespace kerf::rt::attention {

enum Operand { Query, Key, Value, Out, LogSumExp, Bias, OutGrad, QueryGrad, KeyGrad, ValueGrad };
constexpr std::array allOperands = {Query, Key,     Value,     Out,     LogSumExp,
                                    Bias,  OutGrad, QueryGrad, KeyGrad, ValueGrad};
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
  DType dtype;
  int64_t batch = 1, keyHeads = 1;
  int64_t group = 1; ///< Query head h reads key head h / group.
  int64_t queries, keys, headSize, valueSize;
  bool causal = false;
  int64_t window = 0;
  bool maskIsBool = false, hasLogSumExp = false, isGrad = false;
  /// The gradient then adds into the queries' gradients with atomics, in no fixed order. Otherwise
  /// it stores the scores' gradients in the workspace, and multiplies them by the keys afterwards.
  bool usesAtomics = false;
  PerOperand<Dims> strides = {}; ///< Only a bias has strides of 0, along which it repeats.

  bool has(Operand operand) const {
    if (operand == Bias)
      return strides[Bias] != Dims{};
    return operand < LogSumExp || isGrad || (operand == LogSumExp && hasLogSumExp);
  }
  Dims sizes(Operand operand) const;
  DType typeOf(Operand operand) const { return operand == LogSumExp ? DType::F32 : dtype; }
  /// Of the first element, in bytes.
  int64_t alignment(Operand operand) const {
    return operand != LogSumExp || (queries % 4 == 0 && strides[operand][2] == 1) ? 16 : 4;
  }
  auto operator<=>(const Shape &) const = default;
};

struct Call {
  Shape shape;
  PerOperand<int64_t> offsets = {};
  float scale = 1;
  /// The bias is in the workspace, and so is a logSumExp that only the repair of its rows reads.
  bool hasSpareLogSumExp = false;

  PerOperand<char *> addressesIn(char *arena, char *workspace) const {
    PerOperand<char *> addresses;
    for (Operand operand : allOperands)
      addresses[operand] =
          (operand == Bias || (operand == LogSumExp && hasSpareLogSumExp) ? workspace : arena) +
          offsets[operand];
    return addresses;
  }
};

/// The problem's shape, but for its batch and its strides.
Shape featuresOf(const Problem &problem);

/// About what the problem needs beside the arena by default, if cuDNN is there and may have
/// `mostForCudnn`.
int64_t workspaceBytes(const Problem &problem, double mostForCudnn);

/// The calls, in order, or why cuDNN cannot run the problem. It is one that `suitsCudnn`.
Result<std::vector<Call>> callsOf(const Problem &problem, bool usesAtomics);

} // namespace kerf::rt::attention

#endif // KERF_RUNTIME_ATTENTIONCALLS_H
