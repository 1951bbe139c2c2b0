#include "Trainer.h"

#include "../Transfer.h"
#include "DataFiles.h"
#include "Frozen.h"
#include "Hyperparameters.h"
#include "Resume.h"
#include "SavingDevice.h"
#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Formats/Tokens/TokenFormats.h"
#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include <algorithm>
#include <set>

namespace kerf::rt {
namespace {

std::vector<std::string> listDataFiles(const TrainRequest &train) {
  std::vector<std::string> files;
  for (const std::string &data : {train.data, train.evalData}) {
    if (data.empty())
      continue;
    std::ranges::move(DataFiles::list(data), std::back_inserter(files));
    if (const Result<TokenLayout> tokens = findTokens(data, train.tokenType); tokens.ok())
      files.insert(files.end(), {tokens->path, tokens->index});
  }
  return files;
}

Status checkIsOutsideData(const TrainRequest &train, const std::string &flag,
                          const std::string &path) {
  for (const std::string &data : {train.data, train.evalData})
    if (path.ends_with(".safetensors") && areSameEntry(resolvePath(path).parent_path(), data))
      return Error{flag + " is " + quote(path) + ", which would become a part of the data set " +
                       quote(data),
                   "write to another folder"};
  for (const std::string &file : listDataFiles(train))
    if (areSameEntry(path, file))
      return Error{flag + " is " + quote(path) + ", which is a part of the data",
                   "write to another file"};
  return {};
}

Status checkNothingIsOverwritten(const RunRequest &request) {
  const TrainRequest &train = request.train;
  std::vector<std::string> kept = listDataFiles(train);
  kept.insert(kept.end(), {request.weights, train.modelConfig});
  for (const std::string &folder : {train.resume, train.save})
    if (!folder.empty())
      kept.push_back(Manifest::pathIn(folder));
  for (const std::string &written : {train.metrics, train.saveGrads})
    for (const std::string &path : kept)
      if (areSameEntry(written, path))
        return Error{"the run would write over " + quote(path) + ", which it reads",
                     "write to another file"};
  KERF_TRY(checkIsOutsideCheckpoints(train, "--metrics", train.metrics));
  return checkIsOutsideCheckpoints(train, "--save-grads", train.saveGrads);
}

/// Where the checkpoint in `folder` has left its frozen weights. Empty for any other path.
std::string baseOf(const std::string &folder) {
  if (folder.empty())
    return "";
  const Result<Manifest> manifest = Manifest::read(folder);
  return manifest.ok() ? manifest->frozen.base : "";
}

RunOrigins originsOf(const Program &program, const RunRequest &request, const std::string &config) {
  auto isF32 = [](const auto &option) {
    return option.first == "--precision" && option.second == "f32";
  };
  return {.model = request.model,
          .weights = request.weights,
          .config = config,
          .configFile = request.train.modelConfig,
          .trains = true,
          .allowsModelChange = request.train.allowModelChange,
          .isInF32 = std::ranges::any_of(program.options, isF32)};
}

} // namespace

Result<std::shared_ptr<const Training>> prepareTraining(const Program &program,
                                                        const RunRequest &request) {
  return Trainer::prepare(program, request);
}

Status checkIsOutsideCheckpoints(const TrainRequest &request, const std::string &flag,
                                 const std::string &path) {
  for (const std::string &folder : {request.resume, request.save})
    if (!folder.empty() && !path.empty() && isInCheckpoint(folder, path))
      return Error{flag + " is " + quote(path) + ", which belongs to the checkpoint " +
                       quote(folder),
                   "write to a file beside its manifest, or outside it"};
  if (path.empty())
    return {};
  for (const std::string &folder : {request.resume, request.save})
    KERF_TRY(checkBaseIsKept(baseOf(folder), flag, path));
  return checkIsOutsideData(request, flag, path);
}

Status Trainer::openData() {
  KERF_LET(opened, Examples::open(request.data, request, *program, Examples::Training));
  data = std::move(opened);
  start = data->start;
  if (checkpoint) {
    const Position &saved = checkpoint->manifest.position;
    start.step = saved.step;
    start.lossScale = saved.lossScale;
    if (data->continues(saved))
      start.sequences = saved.sequences;
    else
      notes.emplace_back(
          data->areTokens()
              ? "The data or the sequence length is new, so a new pass over it begins."
              : "The data is new.");
  }
  notes.insert(notes.end(), data->notes.begin(), data->notes.end());
  if (!request.evalData.empty()) {
    if (request.evalData.ends_with(".safetensors") &&
        areSameEntry(resolvePath(request.evalData).parent_path(), request.data))
      return Error{"--eval-data is in the folder " + quote(request.data) +
                       ", so it would be trained on",
                   "move it out of that folder, or name the training file in --data"};
    KERF_LET(heldOut, Evaluation::open(*program, request, notes));
    evaluation = std::move(heldOut);
  }
  return {};
}

Status Trainer::resume(const RunRequest &run) {
  KERF_LET(reader, CheckpointReader::open(request.resume));
  const Position &saved = reader.manifest.position;
  const std::string subject = "the checkpoint " + quote(request.resume);
  notes.push_back("Resuming after step " + std::to_string(saved.step) + ", from " + subject + ".");
  KERF_TRY(checkSameModel(reader.manifest, *program, request, notes));
  KERF_TRY(reader.match(program->bindings, run.model.empty() ? run.weights : run.model));
  KERF_TRY(reader.openBase(run.weights.empty() ? run.model : run.weights));
  std::ranges::move(reader.describeMigration(), std::back_inserter(notes));
  if (saved.step > request.steps || (saved.step == request.steps && !request.saveGrads.empty()))
    return Error{subject + " is at step " + std::to_string(saved.step) + ", so --steps " +
                     std::to_string(request.steps) + " leaves none to run",
                 saved.step == request.steps
                     ? "--save-grads needs a step: leave it out, or raise --steps"
                     : "--steps counts from the start of training"};
  KERF_TRY(restoreOptions(reader.manifest, *program, request, notes));
  if (const std::vector<std::string> &names = reader.newlyFrozen;
      !names.empty() && areSameEntry(request.save, request.resume))
    notes.push_back("The first save discards the optimizer state, and any master copy, of " +
                    quote(names.front()) +
                    (names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : "") +
                    ", now frozen. To keep it, stop and --save to another folder.");
  modelConfig = reader.manifest.modelConfig;
  KERF_LET(kept, Extras::read(request.resume, reader));
  extras = std::move(kept);
  checkpoint = std::move(reader);
  return {};
}

Status Trainer::settleSeedAndConfig() {
  start.seed = request.seed = std::max<int64_t>(request.seed, 0);
  if (!request.modelConfig.empty()) {
    KERF_LET(config, readPythonJson(request.modelConfig));
    modelConfig = config.dump();
  }
  return {};
}

Status Trainer::gatherExtras(const RunRequest &run) {
  return extras.gather(program->bindings, originsOf(*program, run, modelConfig));
}

Manifest Trainer::describeRun(ShardTable table, const TrainRequest &options,
                              const FrozenWeights &untrained) const {
  return {.layout = std::move(table),
          .options = optionsOf(options, *program),
          .identity = {program->identity.begin(), program->identity.end()},
          .modelConfig = modelConfig,
          .frozen = untrained};
}

bool Trainer::isSaveDue(int64_t step) const {
  return request.saveEvery > 0 && step > start.step && step % request.saveEvery == 0;
}

Status Trainer::settleFrozen(const RunRequest &run) {
  if (!request.save.empty()) {
    KERF_LET(record, checkpoint ? carryFrozen(*program, *checkpoint, request.save)
                                : recordFrozen(*program, run.weights, request.save));
    frozen = std::move(record);
  }
  const std::string resumed = checkpoint ? checkpoint->base.path : "";
  for (const std::string &base : {frozen.base, resumed, baseOf(run.weights)}) {
    KERF_TRY(checkBaseIsKept(base, "--save-grads", request.saveGrads));
    KERF_TRY(checkBaseIsKept(base, "--metrics", request.metrics));
    KERF_TRY(checkTrainingFolders("", base, request.save, /*startsAtRandom=*/false));
  }
  if (!frozen.base.empty())
    notes.push_back("The checkpoint leaves its frozen weights in " + quote(frozen.base) +
                    ", so keep that as it is.");
  else if (!resumed.empty())
    notes.push_back("The frozen weights come from " + quote(resumed) + ".");
  return {};
}

Status Trainer::noteOrigins(const std::string &weights) {
  auto isBuffer = [&](const Binding &b) {
    return b.role == Role::Parameter && !supplies(b) && !extras.find(b);
  };
  if (hasWeights && checkpoint && checkpoint->base.path != weights)
    notes.push_back(
        "The weights are the checkpoint's, so " + quote(weights) +
        (std::ranges::any_of(program->bindings, isBuffer)
             ? " gives only the " +
                   std::string(checkpoint->newlyTrained.empty() ? "buffers" : "tensors") +
                   " that it lacks."
             : " is not used."));
  if (!hasWeights && !checkpoint)
    notes.push_back("The model has no weights, so they start at random, from seed " +
                    std::to_string(request.seed) + ".");
  if (request.save.empty())
    return {};
  KERF_LET(table, shardTableOf(*program, frozen));
  KERF_LET(old, CheckpointWriter::inspect(request.save, table, [&](int64_t step) {
             return step == request.steps || (step < request.steps && isSaveDue(step));
           }));
  if (old && !areSameEntry(request.save, request.resume))
    notes.push_back(quote(request.save) + " holds a checkpoint of step " +
                    std::to_string(old->position.step) + ", which the first save replaces.");
  return {};
}

Result<std::shared_ptr<const Training>> Trainer::prepare(const Program &program,
                                                         const RunRequest &request) {
  KERF_TRY(checkTrainOptions(request.train));
  KERF_TRY(checkNothingIsOverwritten(request));
  KERF_TRY(checkHyperparametersAreRead(request.train, program));
  auto training = std::make_shared<Trainer>();
  training->program = &program;
  training->request = request.train;
  training->hasWeights = !request.weights.empty();
  if (request.launched)
    training->localRank = request.launched->localRank;
  KERF_TRY(settleCheckpointFolders(training->request));
  KERF_TRY(checkMetricsAreKept(training->request));
  if (!training->request.resume.empty())
    KERF_TRY(training->resume(request));
  KERF_TRY(training->openData());
  if (request.train.eosToken && !training->data->areTokens())
    return Error{"--eos-token is for a file of tokens, but " + quote(request.train.data) +
                     " is a batch",
                 "leave it out, and let the batch's 'position_ids' restart at each document"};
  KERF_TRY(checkSchedule(training->request.optimizer));
  KERF_TRY(checkCooldown(training->request));
  KERF_TRY(training->settleSeedAndConfig());
  KERF_TRY(checkTrainingFolders(request.model, request.weights, request.train.save,
                                !training->hasWeights && !training->resumes()));
  KERF_TRY(training->settleFrozen(request));
  KERF_TRY(training->noteOrigins(request.weights));
  if (!request.train.save.empty() || training->resumes())
    KERF_TRY(training->gatherExtras(request));
  if (!request.train.save.empty())
    training->stop.emplace();
  return training;
}

bool Trainer::supplies(const Binding &binding) const {
  if (binding.role == Role::Parameter)
    return isCheckpointed(binding) && (checkpoint ? checkpoint->has(binding.name) : !hasWeights);
  return true;
}

Program Trainer::gradientFile() const {
  Program contents;
  std::set<std::string> names;
  for (const Binding &binding : program->bindings)
    if (binding.role == Role::Gradient && names.insert(binding.name).second)
      contents.bindings.push_back(wholeOutput(binding.name, binding.dtype, binding.shape));
  return contents;
}

Status Trainer::load(int64_t rank, Device &device) const {
  for (const Binding &binding : program->bindings) {
    if (!isCheckpointed(binding) || !supplies(binding) || !holds(binding, rank))
      continue;
    auto restore = [&](char *buffer) { return checkpoint->read(binding, rank, buffer); };
    KERF_TRY(checkpoint && checkpoint->has(binding.name)
                 ? writeBuffer(device, binding, restore)
                 : writeInitial(device, *program, binding, rank, request.seed));
  }
  return {};
}

} // namespace kerf::rt
