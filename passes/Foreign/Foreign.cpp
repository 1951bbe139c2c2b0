#include "Foreign.h"

#include "ForeignPasses.h"

namespace kerf {

#define GEN_PASS_REGISTRATION
#include "kerf/Passes/ForeignPasses.h.inc"

void registerForeignDialects(DialectRegistry &registry) {}

void registerForeignPasses() { registerKerfForeignPasses(); }

void addForeignConversion(OpPassManager &passes) {
  // The entry function, its sizes, calls and control flow.

  // torch-mlir.

  // StableHLO.

  // Shardy.
}

} // namespace kerf
