#ifndef KERF_FOREIGN_PASSES_TD
#define KERF_FOREIGN_PASSES_TD

include "mlir/Pass/PassBase.td"

class Foreign_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kerf::KerfDialect", "::kerf::dist::DistDialect"];
}

// The entry function, its sizes, calls and control flow.

// torch-mlir.

// StableHLO.

def ConvertStableHloPass : Foreign_Pass<"kerf-convert-stablehlo"> {
  let summary = "Converts StableHLO and chlo to the kerf dialect";
  let description = [{
    Ops are known by their names and attributes, so the real dialects need not be linked. Calls and
    control flow must be gone. Shardy's ops and the collectives stay, and the ops in a manual region
    are converted. Unsigned integers become signed ones with the same bits, tuples and complex
    numbers become their parts, and tensors with no elements vanish.
  }];
}

// Shardy.

def LiftShardingsPass : Foreign_Pass<"kerf-lift-shardings"> {
  let summary = "Make Shardy's shardings on ops and on callees' signatures ops of their own";
  let description = "They then outlast inlining and conversion. GSPMD's shardings are refused.";
}

def ConvertShardyPass : Foreign_Pass<"kerf-convert-shardy"> {
  let summary = "Turn Shardy's meshes, shardings and manual regions into layouts and constraints";
  let description = "The StableHLO around them must have been converted, except for its collectives.";
}

#endif // KERF_FOREIGN_PASSES_TD
