#include "kerf/Dialect/Exec.h"
#include "kerf/Passes/Passes.h"

namespace kerf {
#define GEN_PASS_DEF_BATCHLAUNCHESPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct BatchLaunches : impl::BatchLaunchesPassBase<BatchLaunches> {
  void runOnOperation() override {}
};

} // namespace
} // namespace kerf
