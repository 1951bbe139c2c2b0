// Replaces composites with the simpler ops that they stand for.

#ifndef KERF_PASSES_SUPPORT_DECOMPOSITION_H
#define KERF_PASSES_SUPPORT_DECOMPOSITION_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// Gives the uses of `op` to `replacement`, and erases it. An op may be a plugin's, so it is an
/// error if the replacement, which its method `hook` built, does not fit.
LogicalResult replaceChecked(Operation *op, Value replacement, StringRef hook);

/// Asks `shouldDecompose` of every op in order, and also of the ops that a decomposition builds.
/// The answer counts only for a composite.
LogicalResult decomposeWhere(func::FuncOp model, function_ref<bool(Operation *)> shouldDecompose);

/// Decomposes the composites that a gradient must pass, and that have no gradient rule for it.
LogicalResult decomposeForTraining(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_SUPPORT_DECOMPOSITION_H
