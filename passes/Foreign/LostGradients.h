// Neither JAX nor torch-mlir prints what only the backward pass would see. These restore the parts
// of it that the arithmetic gives away.

#ifndef KERF_PASSES_FOREIGN_LOSTGRADIENTS_H
#define KERF_PASSES_FOREIGN_LOSTGRADIENTS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf::foreign {

/// A model writes `x + (y - x)` only with the difference detached, as a straight-through estimator.
void detachEstimators(func::FuncOp model);

/// torch-mlir writes `maximum(a, b)` as a select, which would give a tie's whole gradient to `b`.
/// PyTorch gives each a half, and its ELU and log-sigmoid depend on that at 0.
void shareTies(func::FuncOp model);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_LOSTGRADIENTS_H
