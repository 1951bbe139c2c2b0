// kerf's passes and pipelines. Each works on the function `@main` of a module.

#ifndef KERF_PASSES_PASSES_H
#define KERF_PASSES_PASSES_H

#include "kerf/Passes/ChoiceParser.h"
#include "kerf/Passes/CompileOptions.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace kerf {

#define GEN_PASS_DECL
#include "kerf/Passes/Passes.h.inc"

/// Tidies an imported model.
void buildPreProcessPipeline(OpPassManager &passes, const CompileOptions &options);

/// Seeds layouts from the mesh's roles, the layout map and the tp solver. For training, the loss is
/// attached first.
void buildSeedPipeline(OpPassManager &passes, const CompileOptions &options,
                       const LayerCommunication &layers = {});

/// From seeds to a function with explicit collectives, which kerf-localize makes one rank's. For
/// training, this is where the backward pass and the optimizer are added.
void buildReshardPipeline(OpPassManager &passes, const CompileOptions &options,
                          const LayerCommunication &layers);
inline void buildReshardPipeline(OpPassManager &passes, const CompileOptions &options) {
  buildReshardPipeline(passes, options, LayerCommunication::of(options));
}

/// From the per-rank function to an exec program with a planned arena.
void buildLowerPipeline(OpPassManager &passes);

/// Every dialect that kerf reads or writes.
void registerDialects(DialectRegistry &registry);

/// Every pass, and the pipelines kerf-preprocess, kerf-parallelize and kerf-lower.
void registerPasses();

} // namespace kerf

#endif // KERF_PASSES_PASSES_H
