#include "Foreign.h"

#include "ForeignPasses.h"
#include "Syntax/StandIns.h"

namespace kerf {

#define GEN_PASS_REGISTRATION
#include "kerf/Passes/ForeignPasses.h.inc"

void registerForeignDialects(DialectRegistry &registry) { foreign::registerStandIns(registry); }

void registerForeignPasses() { registerKerfForeignPasses(); }

void addForeignConversion(OpPassManager &passes) {
  // The entry function, its sizes, calls and control flow.
  passes.addPass(createLiftShardingsPass());

  // torch-mlir.

  // StableHLO.
  passes.addPass(createConvertStableHloPass());

  // Shardy.
  passes.addPass(createConvertShardyPass());
}

} // namespace kerf
