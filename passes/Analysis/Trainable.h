// Refusals of models that would train, but not as they do in their own framework.

#ifndef KERF_PASSES_ANALYSIS_TRAINABLE_H
#define KERF_PASSES_ANALYSIS_TRAINABLE_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// Whether the cross-entropy over the last dimension of the first output is the loss that is meant.
Status checkReturnsLogits(func::FuncOp model);

/// Refuses the weights, other than `frozen`, whose gradient passes through a custom autograd
/// function. Not every format shows those, so it also refuses the weights that affect the first
/// result only through ops whose gradient is zero, as when a straight-through estimator is lost.
/// A `kerf.detach` says that the model wants no gradient.
Status checkGradientsArrive(func::FuncOp model, const DenseSet<Value> &frozen);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_TRAINABLE_H
