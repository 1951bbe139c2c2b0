// What a backend does unless it says otherwise, which is all of the backend "default".

#include "kerf/Backend/Backend.h"

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Passes/Passes.h"

namespace kerf {

Status Backend::preProcess(const CompileContext &context) const {
  return context.run([](OpPassManager &passes) { passes.addPass(createMarkTiesPass()); });
}

LayerCommunication Backend::layers(const CompileOptions &options) const {
  return LayerCommunication::of(options);
}

void Backend::buildPipeline(CompileStage stage, OpPassManager &passes,
                            const CompileOptions &options) const {
  switch (stage) {
  case CompileStage::Prepare:
    buildPreProcessPipeline(passes, options);
    return buildSeedPipeline(passes, options, layers(options));
  case CompileStage::Reshard:
    return buildReshardPipeline(passes, options, layers(options));
  case CompileStage::Localize:
    return passes.addPass(createLocalizePass());
  case CompileStage::Lower:
    return buildLowerPipeline(passes);
  }
}

std::string Backend::checkpointLayout() const {
  const rt::CheckpointLayout *own = ownCheckpointLayout();
  return own ? own->name() : rt::ownLayoutName;
}

} // namespace kerf
