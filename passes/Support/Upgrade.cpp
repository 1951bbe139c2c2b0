#include "kerf/Dialect/Upgrade.h"

#include "ModelPass.h"

namespace kerf {
#define GEN_PASS_DEF_UPGRADEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct Upgrade : impl::UpgradePassBase<Upgrade> {
  void runOnOperation() override { upgradeModule(getOperation()); }
};

} // namespace
} // namespace kerf
