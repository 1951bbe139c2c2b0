// What the importer and the passes that read torch-mlir's output agree on.

#ifndef KERF_PASSES_FOREIGN_TORCH_RESOURCES_H
#define KERF_PASSES_FOREIGN_TORCH_RESOURCES_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf::foreign {

/// On the module: a dictionary from a parameter's name to its resource. MLIR prints only the
/// resources that something refers to, so this is what keeps the weights in kerf-opt's output.
constexpr StringLiteral resourcesAttr = "model.resources";

/// The global that torch-mlir's random ops draw from.
constexpr StringLiteral seedGlobal = "global_seed";

/// The value of a constant of any dialect, if that is a resource.
DenseResourceElementsAttr resourceOf(Operation *op);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_TORCH_RESOURCES_H
