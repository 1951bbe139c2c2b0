// The backward pass of attention. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_ATTENTIONGRAD_H
#define KERF_RUNTIME_CALLS_ATTENTIONGRAD_H

#include "kerf/Runtime/Calls/Attention.h"

namespace kerf::rt {

/// The gradients of attention, without storing its scores. `forward.out` is read, and so is
/// `forward.logSumExp`, which is otherwise computed again. There is no `firstPosition`. Along a
/// batch dimension where the key and the value have stride 0, `keyGrad` and `valueGrad` may both
/// have it too, and then receive the sums.
struct AttentionGrad {
  static constexpr const char *name = "attention_grad";

  Attention forward;
  Strided outGrad, queryGrad, keyGrad, valueGrad;
  int64_t scratch; ///< The offset of two F32s for each query of each batch entry.
  /// F32s of [s,1], just if there are sinks. Each query's goes apart, whether or not it shares one.
  std::optional<Strided> sinksGrad = {};

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("forward", x.forward)("out_grad", x.outGrad)("query_grad", x.queryGrad)("key_grad", x.keyGrad)
     ("value_grad", x.valueGrad)("scratch", x.scratch)("sinks_grad", x.sinksGrad);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    Attention::forEachBuffer(x.forward, visit);
    const Attention &op = x.forward;
    visit(x.outGrad, op.dtype, op.shapeOf(op.queries, op.valueSize));
    visit(x.queryGrad, op.dtype, op.shapeOf(op.queries, op.headSize));
    visit(x.keyGrad, op.dtype, op.shapeOf(op.keys, op.headSize));
    visit(x.valueGrad, op.dtype, op.shapeOf(op.keys, op.valueSize));
    visit(x.scratch, DType::F32, op.shapeOf(op.queries, 2));
    if (x.sinksGrad)
      visit(*x.sinksGrad, DType::F32, op.shapeOf(op.queries, 1));
  }

  bool isValid() const {
    const Attention &op = forward;
    return op.isValid() && !op.firstPosition && !op.sinks == !sinksGrad &&
           op.hasDenseRows(outGrad, op.valueSize) && op.hasDenseRows(queryGrad, op.headSize) &&
           op.hasDenseRows(keyGrad, op.headSize) && op.hasDenseRows(valueGrad, op.valueSize) &&
           sumsOnlyOverSharedKeys();
  }

  std::vector<CallFigure> figures() const { return {}; }

private:
  bool sumsOnlyOverSharedKeys() const {
    for (size_t d = 0; d < forward.batch.size(); ++d) {
      const int64_t keys = keyGrad.strides[d], values = valueGrad.strides[d];
      if (forward.batch[d] > 1 && (keys == 0 || values == 0) &&
          (keys | values | forward.key.strides[d] | forward.value.strides[d]) != 0)
        return false;
    }
    return true;
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_ATTENTIONGRAD_H
