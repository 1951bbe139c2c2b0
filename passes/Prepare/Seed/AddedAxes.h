// A mesh from the options that has more axes than the module's own.
//
// The module's layouts bind the axes that it knows. They say nothing of the others, which do what
// their roles or a layout map say.

#ifndef KERF_PASSES_PREPARE_SEED_ADDEDAXES_H
#define KERF_PASSES_PREPARE_SEED_ADDEDAXES_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

/// Gives the module `mesh`, which must have the axes of the module's own, in any order. It may
/// leave out those of size 1. Returns the axes that are new.
Result<Axes> extendMesh(func::FuncOp model, const Mesh &mesh);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SEED_ADDEDAXES_H
