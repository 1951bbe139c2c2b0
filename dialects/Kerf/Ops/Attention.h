// What attention and its gradient have in common.

#ifndef KERF_DIALECTS_KERF_OPS_ATTENTION_H
#define KERF_DIALECTS_KERF_OPS_ATTENTION_H

#include "Verifiers.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

template <typename Op>
LogicalResult verifyPerQuery(Op op) {
  if (!op.hasOrderedPerQuery())
    return op.emitOpError(
        "may have sinks of floats, then a key range of two i32, and then a row state of i64");
  if (op.getRowState() && !op.getDropout())
    return op.emitOpError("needs a dropout if it has a row state");
  return op.getDropout() ? verifyRate(op, op.getDropoutAttr().getValue()) : success();
}

/// The scores of an attention whose key dimension is the last, in f32 at least.
struct Scores {
  Value weights;  ///< Before any is dropped.
  Value capSlope; ///< The derivative of the soft cap, if there is one.
};
Scores computeScores(TensorBuilder &b, AttentionOp op);

/// A view with one more dimension, of size 1, since the libraries take only matrices.
inline Value columnView(CallEmitter &call, Value buffer, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> steps, int64_t offset) {
  SmallVector<int64_t> longerShape(shape), longerSteps(steps);
  longerShape.push_back(1);
  longerSteps.push_back(1);
  return call.view(buffer, longerShape, longerSteps, offset);
}

/// One number for each row of the view `out`.
inline Value perQueryView(CallEmitter &call, Value buffer, Value out) {
  ArrayRef<int64_t> shape = cast<MemRefType>(out.getType()).getShape().drop_back();
  return columnView(call, buffer, shape, computeSuffixProduct(shape), 0);
}

} // namespace kerf

#endif // KERF_DIALECTS_KERF_OPS_ATTENTION_H
