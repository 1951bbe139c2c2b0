// Attention that never stores its scores. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_ATTENTION_H
#define KERF_RUNTIME_CALLS_ATTENTION_H

#include "kerf/Runtime/Calls/AttentionLimits.h"
#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

/// out = softmax(scale * query . key + mask) . value, in F16, BF16 or F32, computed in F32. A
/// query that sees no key gives zeros.
///
/// Strides list the batch dimensions (0 where an operand lacks one), and then query[s,d],
/// key[t,d], value[t,e], mask[s,t] and out[s,e]. The strides of d and e are 1.
struct Attention {
  static constexpr const char *name = "attention";

  DType dtype;
  std::vector<int64_t> batch;
  int64_t queries, keys, headSize, valueSize;
  Strided query, key, value, out;
  std::optional<Strided> mask;
  DType maskType; ///< Bool keeps the keys that are true. Otherwise `dtype`, added to the scores.
  double scale;
  bool causal;    ///< The query at position p sees the keys t <= p,
  int64_t window; ///< and, unless this is 0, only those with p - t < window. Needs `causal`.
  /// The offset of an I64 that holds the position of query 0. Without it, that position is 0.
  std::optional<int64_t> firstPosition;
  /// I64s of [s,1]. With them, `DropoutHash` drops the softmax's weights at the rate `dropout`.
  std::optional<Strided> rowState;
  double dropout = 0;
  /// F32s of [s,1], which receive the logarithm of the sum of each query's exponentials, for the
  /// gradient. It is -infinity for a query that sees no key.
  std::optional<Strided> logSumExp = {};
  /// F32s of [s,1]: the score of one more key, which has no value. `logSumExp` counts it.
  std::optional<Strided> sinks = {};
  double softCap = 0; ///< Unless it is 0, a scaled product x becomes softCap * tanh(x / softCap).
  /// I32s of [s,1], both or neither. A query sees no key t but those with begin <= t < end.
  std::optional<Strided> keyBegins = {}, keyEnds = {};

  /// The batch dimensions, and then these two.
  Sizes shapeOf(int64_t rows, int64_t columns) const {
    Sizes shape = batch;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }
  bool hasDenseRows(const Strided &view, int64_t columns) const {
    return view.isAdjacent(batch.size() + 1, columns);
  }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("dtype", x.dtype)("batch", x.batch)("queries", x.queries)("keys", x.keys)
     ("head_size", x.headSize)("value_size", x.valueSize)
     ("query", x.query)("key", x.key)("value", x.value)("out", x.out)("mask", x.mask)
     ("scale", x.scale)("causal", x.causal)("window", x.window)("first_position", x.firstPosition)
     ("row_state", x.rowState).unlessDefault("dropout", x.dropout)("log_sum_exp", x.logSumExp)
     ("sinks", x.sinks).unlessDefault("soft_cap", x.softCap)("key_begins", x.keyBegins)
     ("key_ends", x.keyEnds);
    if (x.mask)
      f("mask_type", x.maskType);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.query, x.dtype, x.shapeOf(x.queries, x.headSize));
    visit(x.key, x.dtype, x.shapeOf(x.keys, x.headSize));
    visit(x.value, x.dtype, x.shapeOf(x.keys, x.valueSize));
    visit(x.out, x.dtype, x.shapeOf(x.queries, x.valueSize));
    if (x.mask)
      visit(*x.mask, x.maskType, x.shapeOf(x.queries, x.keys));
    if (x.firstPosition)
      visit(*x.firstPosition, DType::I64, {1});
    if (x.rowState)
      visit(*x.rowState, DType::I64, x.shapeOf(x.queries, 1));
    if (x.logSumExp)
      visit(*x.logSumExp, DType::F32, x.shapeOf(x.queries, 1));
    if (x.sinks)
      visit(*x.sinks, DType::F32, x.shapeOf(x.queries, 1));
    for (auto *bound : {&x.keyBegins, &x.keyEnds})
      if (*bound)
        visit(**bound, DType::I32, x.shapeOf(x.queries, 1));
  }

  bool isValid() const {
    return (isHalf(dtype) || dtype == DType::F32) &&
           int64_t(batch.size()) <= maxAttentionBatchDims && headSize <= maxAttentionHeadSize &&
           valueSize <= maxAttentionHeadSize && hasDenseRows(query, headSize) &&
           hasDenseRows(key, headSize) && hasDenseRows(value, valueSize) &&
           hasDenseRows(out, valueSize) && (window == 0 || (window > 0 && causal)) &&
           softCap >= 0 && !keyBegins == !keyEnds &&
           (!mask || maskType == DType::Bool || maskType == dtype) &&
           (rowState ? dropout >= 0 && dropout <= 1 : dropout == 0);
  }

  std::vector<CallFigure> figures() const { return {}; }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_ATTENTION_H
