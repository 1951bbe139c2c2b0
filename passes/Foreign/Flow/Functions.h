// How the functions of a module refer to each other.

#ifndef KERF_PASSES_FOREIGN_FLOW_FUNCTIONS_H
#define KERF_PASSES_FOREIGN_FLOW_FUNCTIONS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf::foreign {

/// `@main`, if it has a body of one block. Otherwise null, with no error.
func::FuncOp findMain(ModuleOp module);

/// The function whose body can take the place of `op`, or null if `op` is no call.
FlatSymbolRefAttr calleeOf(Operation *op);

/// Visits the symbols that the ops in `function` call, or hand to a custom call.
void forEachReference(Operation *function, function_ref<void(FlatSymbolRefAttr)> visit);

/// The functions of its module that no chain of such references leads to from `model`.
SmallVector<func::FuncOp> findUnreached(func::FuncOp model);

/// Adds `scf`, and lets upstream's `--inline` work on every dialect that kerf reads.
void registerControlFlow(DialectRegistry &registry);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_FUNCTIONS_H
