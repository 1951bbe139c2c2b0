#include "ForeignPasses.h"
#include "Syntax/CheckOps.h"

namespace kerf {

#define GEN_PASS_DEF_CHECKFOREIGNPASS
#include "kerf/Passes/ForeignPasses.h.inc"

namespace {

struct CheckForeign : impl::CheckForeignPassBase<CheckForeign> {
  void runOnOperation() override {
    if (failed(foreign::checkModule(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace kerf
