#include "kerf/Dialect/Exec.h"
#include "kerf/Passes/Passes.h"

namespace kerf {
#define GEN_PASS_DEF_JOINMATMULSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct JoinMatmuls : impl::JoinMatmulsPassBase<JoinMatmuls> {
  void runOnOperation() override {}
};

} // namespace
} // namespace kerf
