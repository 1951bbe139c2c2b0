// Upstream ops as kerf ops.
//
// A scalar becomes a tensor of rank 0, and `index` becomes i64. Such a value cannot replace the one
// that it stands for, so an `IRMapping` leads from the one to the other. A function that fails may
// leave unused ops behind.

#ifndef KERF_PASSES_UPSTREAM_RAISING_H
#define KERF_PASSES_UPSTREAM_RAISING_H

#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Support/Result.h"

#include "mlir/IR/IRMapping.h"

namespace kerf {

/// The element type that stands for a scalar or tensor type.
Result<Type> raiseElementType(Type type);

/// Whether `type` is one that a model's values may have.
bool isModelTensor(Type type);

/// Whether `op` is of `arith` or `math`.
bool isArithmetic(Operation *op);
/// Whether `op` is of a dialect whose ops are raised.
bool isUpstream(Operation *op);

Error cannotRaise(Operation *op, const std::string &reason = {});

/// An `arith` or `math` op, applied to tensors of one shape.
Result<Value> raiseArithmetic(TensorBuilder &b, Operation *op, ValueRange inputs);
Result<Value> raiseConstant(TensorBuilder &b, arith::ConstantOp op);

Result<Value> raiseTensorOp(TensorBuilder &b, Operation *op, const IRMapping &tensors);

/// Without `mayUnroll`, this fails for a reduction that would be spelled out in slices.
Result<SmallVector<Value>> raiseLinalgOp(TensorBuilder &b, Operation *op, const IRMapping &tensors,
                                         bool mayUnroll);

/// Whether a `cf.assert` in a body needs no check of its own.
bool isImpliedAssertion(Operation *op);
/// Zeros, which fail the run if `condition` is false anywhere. Null if it is known to hold.
Result<Value> checkAssertion(TensorBuilder &b, Operation *op, Value condition);
/// `value`, such that a `check` of its shape is not dropped as unused.
Value afterCheck(TensorBuilder &b, Value value, Value check);

/// Replaces or maps each result of any upstream op, which is left unused.
Status raiseOp(Operation *op, IRMapping &tensors, bool mayUnroll);

/// Raises the upstream ops that were partitioned in place, since kernels are made of kerf ops.
LogicalResult raiseForLowering(func::FuncOp model);

/// Moves into each region the scalar constants that it uses, which canonicalization hoists.
void sinkConstants(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_UPSTREAM_RAISING_H
