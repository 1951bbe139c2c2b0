#include "Upstream.h"

#include "UpstreamPasses.h"

namespace kerf {

#define GEN_PASS_REGISTRATION
#include "kerf/Passes/UpstreamPasses.h.inc"

void registerUpstreamPasses() { registerKerfUpstreamPasses(); }

void addUpstreamPreProcessing(OpPassManager &passes, const CompileOptions &options) {
  passes.addPass(createAdoptUpstreamPass());
  // Gradients and a change of precision are defined on kerf ops.
  passes.addPass(createRaiseUpstreamPass({options.train || options.precision != Precision::Model}));
}

void addUpstreamLowering(OpPassManager &passes) { passes.addPass(createAdoptUpstreamPass()); }

} // namespace kerf
