// A plugin whose backend differs from the default only in its checkpoints.

#include "kerf/Backend/Backend.h"
#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Passes/Optimizer.h"

namespace {

struct FlatBackend : kerf::Backend {
  llvm::StringRef name() const override { return "flat"; }
  const kerf::rt::CheckpointLayout *ownCheckpointLayout() const override {
    return kerfCheckpointLayout();
  }
};

/// It keeps no state, which must not make its weights look frozen.
kerf::Status descend(kerf::UpdateBuilder &u, llvm::ArrayRef<kerf::Trained> all) {
  using kerf::Function;
  for (const kerf::Trained &own : all) {
    mlir::Value step = u.with(Function::Mul, u.clipped(own), u.setting("lr"));
    u.replace(own.weight, own.weight.value(), u.b.apply(Function::Sub, {own.weight.value(), step}));
  }
  return {};
}

} // namespace

void kerfRegisterBackends(kerf::BackendRegistry &registry) {
  registry.add(std::make_unique<FlatBackend>());
  kerf::addOptimizer("descent", descend);
}
