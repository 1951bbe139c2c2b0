#ifndef KERF_FOREIGN_PASSES_TD
#define KERF_FOREIGN_PASSES_TD

include "mlir/Pass/PassBase.td"

class Foreign_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kerf::KerfDialect", "::kerf::dist::DistDialect"];
}

// The entry function, its sizes, calls and control flow.

// torch-mlir.

// StableHLO.

// Shardy.

#endif // KERF_FOREIGN_PASSES_TD
