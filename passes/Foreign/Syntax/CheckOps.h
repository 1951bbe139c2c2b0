#ifndef KERF_PASSES_FOREIGN_SYNTAX_CHECKOPS_H
#define KERF_PASSES_FOREIGN_SYNTAX_CHECKOPS_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

namespace kerf::foreign {

/// The verifier of the stand-in dialects' ops, which `--kerf-check-foreign` runs. It also turns
/// their properties into plain attributes, and the return of a function into `func.return`.
LogicalResult checkModule(ModuleOp module);

/// Checks one op whose sizes have become known since.
LogicalResult checkAgain(Operation *op);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_CHECKOPS_H
