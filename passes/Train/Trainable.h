// Refusals of models that would train, but not as they do in their own framework.

#ifndef KERF_PASSES_TRAIN_TRAINABLE_H
#define KERF_PASSES_TRAIN_TRAINABLE_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// Whether the cross-entropy over the last dimension of the first output is the loss that is meant.
Status checkReturnsLogits(func::FuncOp model);

/// An export has only the forward ops of a custom autograd function, so it loses a straight-through
/// estimator. This finds the weights, other than `frozen`, that affect the first result only
/// through ops whose gradient is zero. A `kerf.detach` says that the model wants no gradient.
Status checkGradientsArrive(func::FuncOp model, const DenseSet<Value> &frozen);

} // namespace kerf

#endif // KERF_PASSES_TRAIN_TRAINABLE_H
