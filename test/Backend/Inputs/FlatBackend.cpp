// A plugin whose backend differs from the default only in its checkpoints.

#include "kerf/Backend/Backend.h"
#include "kerf/Formats/Checkpoint/CheckpointLayout.h"

namespace {

struct FlatBackend : kerf::Backend {
  llvm::StringRef name() const override { return "flat"; }
  const kerf::rt::CheckpointLayout *ownCheckpointLayout() const override {
    return kerfCheckpointLayout();
  }
};

} // namespace

void kerfRegisterBackends(kerf::BackendRegistry &registry) {
  registry.add(std::make_unique<FlatBackend>());
}
