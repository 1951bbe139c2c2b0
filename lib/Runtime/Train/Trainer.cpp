#include "Trainer.h"

#include "../Transfer.h"
#include "DataFiles.h"
#include "Hyperparameters.h"
#include "Resume.h"
#include "SavingDevice.h"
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

Status checkNothingIsOverwritten(const RunRequest &request) {
  const TrainRequest &train = request.train;
  std::vector<std::string> kept = DataFiles::list(train.data);
  kept.insert(kept.end(), {request.weights, train.modelConfig});
  if (const Result<TokenLayout> tokens = findTokens(train.data, train.tokenType); tokens.ok())
    kept.insert(kept.end(), {tokens->path, tokens->index});
  for (const std::string &folder : {train.resume, train.save})
    if (!folder.empty())
      kept.push_back(Manifest::pathIn(folder));
  for (const std::string &written : {train.metrics, train.saveGrads})
    for (const std::string &path : kept)
      if (areSameEntry(written, path))
        return Error{"the run would write over " + quote(path) + ", which it reads",
                     "write to another file"};
  if (train.saveGrads.ends_with(".safetensors") &&
      areSameEntry(resolvePath(train.saveGrads).parent_path(), train.data))
    return Error{"--save-grads is " + quote(train.saveGrads) +
                     ", which would become a part of the data set " + quote(train.data),
                 "write to another folder"};
  KERF_TRY(checkIsOutsideCheckpoints(train, "--metrics", train.metrics));
  return checkIsOutsideCheckpoints(train, "--save-grads", train.saveGrads);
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
  return {};
}

Status Trainer::openData() {
  KERF_LET(opened, Examples::open(request.data, request, *program, Examples::Training));
  data = std::move(opened);
  start = data->start;
  if (checkpoint) {
    const Position &saved = checkpoint->manifest.position;
    start.step = saved.step;
    if (data->continues(saved))
      start.sequences = saved.sequences;
    else
      notes.emplace_back(
          data->areTokens()
              ? "The data or the sequence length is new, so a new pass over it begins."
              : "The data is new.");
  }
  notes.insert(notes.end(), data->notes.begin(), data->notes.end());
  return {};
}

Status Trainer::resume(const std::string &model) {
  KERF_LET(reader, CheckpointReader::open(request.resume));
  const Position &saved = reader.manifest.position;
  const std::string subject = "the checkpoint " + quote(request.resume);
  notes.push_back("Resuming after step " + std::to_string(saved.step) + ", from " + subject + ".");
  KERF_TRY(checkSameModel(reader.manifest, *program, request, notes));
  KERF_TRY(reader.match(program->bindings, model));
  std::ranges::move(reader.describeMigration(), std::back_inserter(notes));
  if (saved.step > request.steps || (saved.step == request.steps && !request.saveGrads.empty()))
    return Error{subject + " is at step " + std::to_string(saved.step) + ", so --steps " +
                     std::to_string(request.steps) + " leaves none to run",
                 saved.step == request.steps
                     ? "--save-grads needs a step: leave it out, or raise --steps"
                     : "--steps counts from the start of training"};
  KERF_TRY(restoreOptions(reader.manifest, *program, request, notes));
  if (const std::vector<std::string> &frozen = reader.newlyFrozen;
      !frozen.empty() && areSameEntry(request.save, request.resume))
    notes.push_back(
        "The first save discards the optimizer state, and any master copy, of " +
        quote(frozen.front()) +
        (frozen.size() > 1 ? " and " + std::to_string(frozen.size() - 1) + " more" : "") +
        ", now frozen. To keep it, stop and --save to another folder.");
  modelConfig = reader.manifest.modelConfig;
  KERF_LET(kept, Extras::read(request.resume, reader));
  extras = std::move(kept);
  checkpoint = std::move(reader);
  return {};
}

bool Trainer::isSaveDue(int64_t step) const {
  return request.saveEvery > 0 && step > start.step && step % request.saveEvery == 0;
}

Status Trainer::noteOrigins(const std::string &weights) {
  auto isBuffer = [&](const Binding &b) {
    return b.role == Role::Parameter && !supplies(b) && !extras.find(b);
  };
  if (hasWeights && checkpoint)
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
  KERF_LET(table, shardTableOf(*program));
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
  training->isLaunched = request.launched.has_value();
  KERF_TRY(settleCheckpointFolders(training->request));
  KERF_TRY(checkMetricsAreKept(training->request));
  if (!training->request.resume.empty())
    KERF_TRY(training->resume(request.model.empty() ? request.weights : request.model));
  KERF_TRY(training->openData());
  if (request.train.eosToken && !training->data->areTokens())
    return Error{"--eos-token is for a file of tokens, but " + quote(request.train.data) +
                     " is a batch",
                 "leave it out, and let the batch's 'position_ids' restart at each document"};
  KERF_TRY(checkSchedule(training->request.optimizer));
  training->start.seed = training->request.seed = std::max<int64_t>(training->request.seed, 0);
  if (!request.train.modelConfig.empty()) {
    KERF_LET(config, readPythonJson(request.train.modelConfig));
    training->modelConfig = config.dump();
  }
  KERF_TRY(checkTrainingFolders(request.model, request.weights, request.train.save,
                                !training->hasWeights && !training->resumes()));
  KERF_TRY(training->noteOrigins(request.weights));
  if (!request.train.save.empty() || training->resumes())
    KERF_TRY(training->extras.gather(program.bindings,
                                     originsOf(program, request, training->modelConfig)));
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
