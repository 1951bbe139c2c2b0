// The steps and the saves of `kerf train`, one at a time.

#include "../Instance/CallerTraining.h"
#include "Frozen.h"
#include "Hyperparameters.h"
#include "Resume.h"
#include "Saver.h"
#include "Step.h"
#include "Trainer.h"
#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/Train/Recipe.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include <algorithm>
#include <atomic>
#include <cstdio>

namespace kerf::rt {

class CallerTrainer final : public CallerTraining {
public:
  explicit CallerTrainer(const Program &program) : program(program) {}
  Status open(RunRequest request, bool isBlank);

  const Training &origin() const override { return trainer; }
  void closeOrigin() override { trainer.checkpoint.reset(); }

  Status checkOptions() const override;
  Status step(int64_t rank, Device &device, const Monitor &monitor, int64_t index) override;
  void countStep() override {
    ++steps;
    lossScale = nextLossScale;
  }
  Status writeSettings(const Program &entry, int64_t rank, Device &device) const override {
    return rt::writeSettings(device, entry, rank, options.train, std::max<int64_t>(steps, 1));
  }

  Status prepareSave(const std::string &folder, bool hasWrittenWeights,
                     const std::map<std::string, StoredTensor> &buffers) override;
  Status save(int64_t rank, Device &device) const override;
  void countSave() override { ownFolders[resolvePath(saving.save)] = steps; }

private:
  const Program &program;
  Trainer trainer;
  std::string startingWeights;
  Position resumed; ///< Its place in the data of `kerf train` passes on to later checkpoints.
  double lossScale = 0;
  std::atomic<double> nextLossScale = 0;
  /// The checkpoints that a save may replace unasked, with their steps.
  std::map<std::string, int64_t> ownFolders;

  TrainRequest saving;
  Manifest description;
  int64_t replacedStep = 0;
};

Status CallerTrainer::open(RunRequest request, bool isBlank) {
  trainer.program = &program;
  trainer.request = request.train;
  trainer.hasWeights = isBlank || !request.weights.empty();
  if (!request.train.resume.empty()) {
    // The caller decides when to stop.
    trainer.request.steps = INT64_MAX;
    KERF_TRY(trainer.resume(request));
    trainer.request.steps = request.train.steps;
    resumed = trainer.checkpoint->manifest.position;
    steps = resumed.step;
    lossScale = resumed.lossScale;
    // A save would drop the optimizer state of the weights that are now frozen.
    if (trainer.checkpoint->newlyFrozen.empty())
      ownFolders[resolvePath(request.train.resume)] = steps;
    // The first says only that the run resumes.
    for (const std::string &note : std::span(trainer.notes).subspan(1))
      std::fprintf(stderr, "note: %s\n", note.c_str());
  }
  KERF_TRY(trainer.settleSeedAndConfig());
  KERF_TRY(checkTrainingFolders(request.model, "", "", !trainer.hasWeights && !trainer.resumes()));
  // Now, while the files are known to be those that are loaded.
  if (!isBlank) {
    KERF_LET(frozen, trainer.checkpoint ? carryFrozen(program, *trainer.checkpoint, "")
                                        : recordFrozen(program, request.weights, ""));
    trainer.frozen = std::move(frozen);
    KERF_TRY(trainer.gatherExtras(request));
    startingWeights = request.weights.empty() ? "" : resolvePath(request.weights).string();
  }
  options = std::move(request);
  options.train = trainer.request;
  return {};
}

Status CallerTrainer::checkOptions() const {
  const TrainRequest &request = options.train;
  if (request.optimizer.schedule != LrSchedule::Constant && !request.optimizer.decaySteps &&
      !request.steps)
    return Error{"the learning rate decays, but nothing says at which step that ends",
                 "set the option 'decay_steps' or 'steps'"};
  KERF_TRY(checkSchedule(request.optimizer));
  KERF_TRY(checkCooldown(request));
  return checkHyperparametersAreRead(request, program);
}

Status CallerTrainer::step(int64_t rank, Device &device, const Monitor &monitor, int64_t index) {
  double scale = lossScale;
  KERF_LET(
      figures,
      takeStep(program, device, rank, options.train, steps + 1, scale, [&](const auto &isRepeated) {
        return monitor.step(program, rank, device, index, steps + 1, isRepeated);
      }));
  nextLossScale = scale;
  return checkFinite(figures, program, device, rank);
}

Status CallerTrainer::prepareSave(const std::string &folder, bool hasWrittenWeights,
                                  const std::map<std::string, StoredTensor> &buffers) {
  saving = options.train;
  saving.save = folder;
  saving.steps = saving.steps ? saving.steps : steps;
  const auto own = ownFolders.find(resolvePath(folder));
  saving.resume = own == ownFolders.end() ? "" : folder;
  replacedStep = own == ownFolders.end() ? 0 : own->second;
  KERF_TRY(settleCheckpointFolders(saving));
  KERF_TRY(checkTrainingFolders(options.model, startingWeights, folder, /*startsAtRandom=*/false));

  FrozenWeights frozen = trainer.frozen;
  if (hasWrittenWeights || (!frozen.base.empty() && isInCheckpoint(folder, frozen.base)))
    frozen = {};
  KERF_TRY(checkTrainingFolders("", frozen.base, folder, /*startsAtRandom=*/false));
  KERF_LET(table, shardTableOf(program, frozen));
  KERF_TRY(CheckpointWriter::inspect(folder, table, [&](int64_t step) { return step == steps; }));
  for (const auto &[name, values] : buffers)
    (trainer.extras.constants.contains(name) ? trainer.extras.constants
                                             : trainer.extras.buffers)[name] = values;
  description = trainer.describeRun(std::move(table), saving, frozen);
  return {};
}

Status CallerTrainer::save(int64_t rank, Device &device) const {
  // No rank may write before every process has looked at the folder.
  KERF_TRY(device.barrier());
  Saver saver(program, description.frozen, saving, device, rank);
  KERF_TRY(saver.begin(description, trainer.extras, replacedStep, /*localRank=*/0));
  Position position = resumed;
  position.step = steps;
  position.seed = saving.seed;
  position.lossScale = lossScale;
  // A trial step would spoil the weights. The save itself refuses those that are not finite.
  return saver.saveLast(position, [] { return Status(); });
}

Result<std::unique_ptr<CallerTraining>>
CallerTraining::open(const Program &program, const RunRequest &request, bool isBlank) {
  auto training = std::make_unique<CallerTrainer>(program);
  KERF_TRY(training->open(request, isBlank));
  return training;
}

Status checkWeightsAreOwn(const RunRequest &request) {
  const TrainRequest &train = request.train;
  if (train.allowModelChange || !train.resume.empty() || request.weights.empty())
    return {};
  auto identityIn = [](const std::string &file) {
    const Result<Json> config = readPythonJson(file);
    return config.ok() ? NamedTexts{{trait::config,
                                     config->dump(-1, ' ', false, Json::error_handler_t::replace)}}
                       : NamedTexts();
  };
  NamedTexts origin = readStoredIdentity(request.weights);
  if (origin.empty())
    origin = identityIn(request.weights + "/config.json");
  if (const std::string changes = describeContradictions(origin, identityIn(train.modelConfig));
      !changes.empty())
    return Error{"the weights " + quote(request.weights) + " are of another model: " + changes,
                 "if the change is meant, set the option 'allow_model_change'"};
  return {};
}

} // namespace kerf::rt
