// What becomes of a model's constraints once its mesh is known.

#ifndef KERF_PASSES_PREPARE_SEED_CONSTRAINTSEEDS_H
#define KERF_PASSES_PREPARE_SEED_CONSTRAINTSEEDS_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// A module without a mesh runs on one rank, where every layout is the same.
void dropConstraintsWithoutMesh(func::FuncOp model);

/// Fails, with an error, if a constraint does not fit the module's mesh.
LogicalResult verifyConstraints(func::FuncOp model);

/// Stores each constrained weight that has no layout yet as its constraint asks, so that it is not
/// moved on every step.
void seedConstrainedWeights(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SEED_CONSTRAINTSEEDS_H
