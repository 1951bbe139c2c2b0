#ifndef KERF_FOREIGN_PASSES_TD
#define KERF_FOREIGN_PASSES_TD

include "mlir/Pass/PassBase.td"

class Foreign_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kerf::KerfDialect", "::kerf::dist::DistDialect"];
}

def CheckForeignPass : Foreign_Pass<"kerf-check-foreign"> {
  let summary = "Check the ops of StableHLO, chlo and Shardy against their specifications";
  let description = [{
    kerf reads these dialects through stand-ins that have no verifier. This pass checks counts,
    attributes, types, shapes and regions, and the later passes rely on it. It skips the ops of a
    real dialect.
  }];
}

// The entry function, its sizes, calls and control flow.

def ReadScopesPass : Foreign_Pass<"kerf-read-scopes"> {
  let summary = "Turn the names in JAX's locations into scopes";
  let description = [{
    `jit(f)/jvp(Net)/Block_1/add` gives the scope `Net.Block_1`. The location keeps the file and the
    line of the innermost frame. A module that JAX did not name is left alone.
  }];
}

def ChooseEntryPass : Foreign_Pass<"kerf-choose-entry"> {
  let summary = "Make the function to compile `@main`, and remove those that it does not call";
  let options = [
    Option<"entry", "entry", "std::string", "", "The function (main, or the only public one)">
  ];
}

def NameTensorsPass : Foreign_Pass<"kerf-name-tensors"> {
  let summary = "Name arguments after their locations, and mark the weights among them";
  let options = [
    Option<"parameters", "parameters", "std::string", "",
           "A pattern for the whole names of the arguments that are weights">
  ];
}

def BindSizesPass : Pass<"kerf-bind-sizes", "::mlir::ModuleOp"> {
  let summary = "Fix the sizes that the arguments leave open";
  let description = [{
    An argument's shape in `shapes` comes first. `kerf-flatten` then fixes the sizes of every other
    value.
  }];
  let options = [
    Option<"batchSize", "batch-size", "int64_t", "0", "For an open dimension 0 of an input">,
    Option<"seqLen", "seq-len", "int64_t", "0", "For an open dimension 1 of an input">,
    ListOption<"shapes", "shapes", "std::string", "Of arguments, each as NAME=4x8">
  ];
}

def FlattenPass : Foreign_Pass<"kerf-flatten"> {
  let summary = "Inline calls, unroll loops, turn branches into selects, and fix every size";
  let description = [{
    Counters, indices and sizes become constants. A stack that a loop fills layer by layer becomes
    one concatenation. The side of a branch that is not taken can neither fail a run nor add a NaN
    to a gradient.
  }];
}

// torch-mlir.

def InlineGlobalsPass : Foreign_Pass<"kerf-inline-globals"> {
  let summary = "Replace the loads of `ml_program`'s globals with their values";
  let description = "The seed of torch-mlir's random ops is made to differ in each training step.";
}

def LiftWeightsPass : Foreign_Pass<"kerf-lift-weights"> {
  let summary = "Turn `dense_resource` constants into parameters";
  let description = [{
    Each is named as its resource. The module's attribute `model.resources` refers to them all, so
    that they are still printed.
  }];
}

def ConvertTorchPass : Foreign_Pass<"kerf-convert-torch"> {
  let summary = "Rewrite torch-mlir's output, and `cf.assert`, as kerf ops";
  let description = "In a module that torch-mlir did not write, the ops on tensors stay as they are.";
}

def FindBuffersPass : Foreign_Pass<"kerf-find-buffers"> {
  let summary = "Tell which of the lifted resources are buffers, from how they are used";
}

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
