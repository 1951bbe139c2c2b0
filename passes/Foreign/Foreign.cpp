#include "Foreign.h"

#include "Flow/Functions.h"
#include "ForeignPasses.h"
#include "Syntax/StandIns.h"
#include "Torch/Torch.h"

namespace kerf {

#define GEN_PASS_REGISTRATION
#include "kerf/Passes/ForeignPasses.h.inc"

void registerForeignDialects(DialectRegistry &registry) {
  foreign::registerStandIns(registry);
  foreign::registerControlFlow(registry);
  foreign::registerTorchDialects(registry);
}

void registerForeignPasses() { registerKerfForeignPasses(); }

void addForeignConversion(OpPassManager &passes, const ForeignOptions &options) {
  passes.addPass(createCheckForeignPass());

  // The entry function, its sizes, calls and control flow.
  passes.addPass(createReadScopesPass());
  passes.addPass(createChooseEntryPass({options.entry}));
  passes.addPass(createNameTensorsPass({options.parameters}));
  passes.addPass(createBindSizesPass({options.batchSize, options.seqLen, options.shapes}));
  passes.addPass(createLiftShardingsPass());
  passes.addPass(createFlattenPass());

  // torch-mlir.
  passes.addPass(createInlineGlobalsPass());
  passes.addPass(createLiftWeightsPass());
  passes.addPass(createConvertTorchPass());

  // StableHLO.
  passes.addPass(createConvertStableHloPass());
  passes.addPass(createFindBuffersPass());

  // Shardy.
  passes.addPass(createConvertShardyPass());
}

} // namespace kerf
