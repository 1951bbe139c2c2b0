// Which ops of a model may compute in bf16, with no more error than PyTorch has once the model's
// parameters are bf16.
//
// Weights are narrow, and types promote: an op is wide as soon as one operand is. Buffers, inputs
// and the results of casts are wide. A matmul is narrow if either operand is.
//
// An f32 export writes `x.float()` and `x.to(dtype)` alike. But PyTorch refuses a matmul of two
// types, so whatever reaches a narrow matmul with no cast on the way was narrow there:
//
//   %n = cast (norm (cast %x))     both casts are wide, and so is the norm
//   %h = mul %n, %gain             narrow, since the einsum is
//   %y = einsum %h, %w             narrow, since %w is

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_NARROWING_H
#define KERF_PASSES_PREPARE_SIMPLIFY_NARROWING_H

#include "kerf/Dialect/Model.h"

namespace kerf {

bool isCast(Operation *op);

/// Whether each element of the result is a copy of one of an operand's.
bool onlyMoves(Operation *op);

/// Whether `op` stays valid if all its floats get another type.
bool takesAnyFloat(Operation *op);

/// Whether some weight has 16 bits. Such a model has already chosen what it keeps in f32.
bool hasNarrowWeights(func::FuncOp model);

/// The float type that a kerf op computes in, or for a cast gives. Null if there is none.
Type floatTypeOf(Operation *op);

/// The kerf ops that are to compute in bf16.
DenseSet<Operation *> findNarrowOps(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_NARROWING_H
