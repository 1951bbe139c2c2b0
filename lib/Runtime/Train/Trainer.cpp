#include "Trainer.h"

#include "../Transfer.h"
#include "kerf/Formats/Checkpoint/CheckpointWriter.h"
#include "Progress.h"
#include "Resume.h"
#include "Settings.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/PythonJson.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

namespace kerf::rt {
namespace {

bool isSameFile(const std::string &a, const std::string &b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

Status checkNothingIsOverwritten(const RunRequest &request) {
  const TrainRequest &train = request.train;
  std::vector<std::string> kept = {train.data, request.weights, train.modelConfig};
  if (const Result<TokenLayout> tokens = findTokens(train); tokens.ok())
    kept.insert(kept.end(), {tokens->path, tokens->index});
  for (const std::string &folder : {train.resume, train.save})
    if (!folder.empty())
      kept.push_back(Manifest::pathIn(folder));
  for (const std::string &written : {train.metrics, train.saveGrads})
    for (const std::string &path : kept)
      if (isSameFile(written, path))
        return Error{"the run would write over " + quote(path) + ", which it reads",
                     "write to another file"};
  KERF_TRY(checkIsOutsideCheckpoints(train, "--metrics", train.metrics));
  return checkIsOutsideCheckpoints(train, "--save-grads", train.saveGrads);
}

Result<const Binding *> findBinding(const Program &program, Role role, const std::string &name,
                                    std::optional<int64_t> holder = {}) {
  for (const Binding &binding : program.bindings)
    if (binding.role == role && binding.name == name && (!holder || holds(binding, *holder)))
      return &binding;
  return Error{"the training program has no " + quote(name), "compile the model again"};
}

Result<double> readScalar(const Program &program, Device &device, int64_t rank,
                          const std::string &name) {
  KERF_LET(binding, findBinding(program, Role::Output, name, rank));
  double value = 0;
  KERF_TRY(readBuffer(device, *binding, [&](const char *buffer) {
    convert(binding->dtype, buffer, 1, DType::F64, &value, 1);
    return Status();
  }));
  return value;
}

Result<StepFigures> takeStep(const Program &program, Device &device, int64_t rank,
                             const TrainRequest &request, int64_t step,
                             const std::function<Result<double>()> &run) {
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Setting && holds(binding, rank))
      KERF_TRY(writeSetting(device, binding, request, step));
  KERF_LET(seconds, run());
  KERF_LET(loss, readScalar(program, device, rank, "loss"));
  KERF_LET(gradNorm, readScalar(program, device, rank, "grad_norm"));
  return StepFigures{step, loss, gradNorm, learningRateAt(request, step), seconds};
}

constexpr const char *calmDown = "lower --lr, or add --clip-norm or --warmup-steps";

std::string nameOfNonFinite(double value) { return std::isnan(value) ? "NaN" : "infinite"; }

/// The first weight of which `rank` holds a gradient that is not finite, or "".
Result<std::string> findNonFiniteGradient(const Program &program, Device &device, int64_t rank) {
  for (const Binding &binding : program.bindings) {
    if (binding.role != Role::Gradient || !isFirstReplica(binding, rank))
      continue;
    bool isFinite = true;
    KERF_TRY(readBuffer(device, binding, [&](const char *buffer) {
      return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
        const char *first = buffer + run.inBuffer * byteWidth(binding.dtype);
        isFinite = isFinite && areFinite(binding.dtype, first, run.count);
        return Status();
      });
    }));
    if (!isFinite)
      return binding.name;
  }
  return std::string();
}

/// Every rank sees the same figures, so all stop together.
Status checkFinite(const StepFigures &figures, const Program &program, Device &device,
                   int64_t rank) {
  const std::string when = " at step " + std::to_string(figures.step);
  if (!std::isfinite(figures.loss))
    return Error{
        "the loss is " + nameOfNonFinite(figures.loss) + when,
        std::string(
            figures.step == 1
                ? "check that the weights and the inputs are finite, and some label is not -100"
                : calmDown) +
            (std::isnan(figures.loss) ? "; --stop-on-nan names the op" : "")};
  if (std::isfinite(figures.gradNorm))
    return {};

  const std::string message = "the gradient's norm is " + nameOfNonFinite(figures.gradNorm) + when;
  KERF_LET(weight, findNonFiniteGradient(program, device, rank));
  if (!weight.empty())
    return Error{message + ": the gradient of " + quote(weight) + " is not finite",
                 std::string("the loss is finite, so check the ops that follow that weight for an "
                             "infinite slope or an overflow") +
                     (figures.step == 1 ? "" : ", or lower --lr")};
  // A rank that can name a weight never gets here, and so its error is the first.
  KERF_TRY(device.barrier());
  return Error{message + ": each gradient is finite, but the sum of their squares overflows",
               figures.step == 1 ? "scale the weights or the inputs down" : calmDown};
}

} // namespace

Status Training::openData() {
  if (!holdsTokens(request)) {
    if (const auto batch = MappedFile::open(request.data); batch.ok())
      start.dataChecksum = checksumText((*batch)->bytes());
    return {};
  }
  KERF_LET(file, TokenFile::open(request, *program));
  start.sequenceLength = file.sequenceLength;
  start.tokens = file.numTokens;
  start.dataChecksum = file.checksum;
  tokens = std::move(file);
  return {};
}

Status Training::resume(const std::string &model) {
  KERF_LET(reader, CheckpointReader::open(request.resume));
  const Position &saved = reader.manifest.position;
  const std::string subject = "the checkpoint " + quote(request.resume);
  notes.push_back("Resuming after step " + std::to_string(saved.step) + ", from " + subject + ".");
  KERF_TRY(checkSameModel(reader.manifest, *program, request, notes));
  KERF_TRY(reader.match(*program, model));
  std::ranges::move(reader.describeMigration(), std::back_inserter(notes));
  if (saved.step > request.steps || (saved.step == request.steps && !request.saveGrads.empty()))
    return Error{subject + " is at step " + std::to_string(saved.step) + ", so --steps " +
                     std::to_string(request.steps) + " leaves none to run",
                 saved.step == request.steps
                     ? "--save-grads needs a step: leave it out, or raise --steps"
                     : "--steps counts from the start of training"};
  start.step = saved.step;
  KERF_TRY(restoreOptions(reader.manifest, *program, request, notes));
  if (saved.tokens == start.tokens && saved.sequenceLength == start.sequenceLength &&
      (saved.dataChecksum.empty() || saved.dataChecksum == start.dataChecksum))
    start.sequences = saved.sequences;
  else
    notes.emplace_back(tokens
                           ? "The data or the sequence length is new, so a new pass over it begins."
                           : "The data is new.");
  if (const std::vector<std::string> &frozen = reader.newlyFrozen;
      !frozen.empty() && isSameFile(request.save, request.resume))
    notes.push_back(
        "The first save discards the optimizer state of " + quote(frozen.front()) +
        (frozen.size() > 1 ? " and " + std::to_string(frozen.size() - 1) + " more" : "") +
        ", now frozen. To keep it, stop and --save to another folder.");
  modelConfig = reader.manifest.modelConfig;
  KERF_LET(kept, Extras::read(request.resume, reader));
  extras = std::move(kept);
  checkpoint = std::move(reader);
  return {};
}

bool Training::isSaveDue(int64_t step) const {
  return request.saveEvery > 0 && step > start.step && step % request.saveEvery == 0;
}

Status Training::noteOrigins(const std::string &weights) {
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
  KERF_LET(old, CheckpointWriter::inspect(request.save, *program, [&](int64_t step) {
             return step == request.steps || (step < request.steps && isSaveDue(step));
           }));
  if (old && !isSameFile(request.save, request.resume))
    notes.push_back(quote(request.save) + " holds a checkpoint of step " +
                    std::to_string(old->position.step) + ", which the first save replaces.");
  return {};
}

Result<std::shared_ptr<const Training>> Training::prepare(const Program &program,
                                                          const RunRequest &request) {
  KERF_TRY(checkTrainOptions(request.train));
  KERF_TRY(checkNothingIsOverwritten(request));
  auto training = std::make_shared<Training>();
  training->program = &program;
  training->request = request.train;
  training->hasWeights = !request.weights.empty();
  training->isLaunched = request.launched.has_value();
  KERF_TRY(settleCheckpointFolders(training->request));
  KERF_TRY(checkMetricsAreKept(training->request));
  KERF_TRY(training->openData());
  if (!training->request.resume.empty())
    KERF_TRY(training->resume(request.model.empty() ? request.weights : request.model));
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
    KERF_TRY(training->extras.gather(program, request, training->modelConfig));
  if (!request.train.save.empty())
    training->stop.emplace();
  return training;
}

bool Training::supplies(const Binding &binding) const {
  if (binding.role == Role::Parameter)
    return isCheckpointed(binding) && (checkpoint ? checkpoint->has(binding.name) : !hasWeights);
  return binding.role != Role::Input || tokens;
}

Program Training::gradientFile() const {
  Program contents;
  std::set<std::string> names;
  for (const Binding &binding : program->bindings)
    if (binding.role == Role::Gradient && names.insert(binding.name).second)
      contents.bindings.push_back(wholeOutput(binding.name, binding.dtype, binding.shape));
  return contents;
}

Status Training::load(int64_t rank, Device &device) const {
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

Status Training::tryFinalWeights(int64_t rank, Device &device, const Position &position) const {
  // The last batch is used again if there is one, so that a bad token in data that the run was
  // never to read cannot cost it its result.
  if (tokens && position.step == start.step) {
    KERF_LET(rows, tokens->readBatch(request.seed, position.sequences));
    KERF_TRY(tokens->writeBatch(device, *program, rank, rows));
  }
  KERF_LET(figures, takeStep(*program, device, rank, request, position.step,
                             [&] { return runCheckedStep(program->partOf(rank), device); }));
  if (std::isfinite(figures.loss))
    return {};
  return Error{"the loss is " + nameOfNonFinite(figures.loss) + " after step " +
                   std::to_string(position.step) + ", so its weights are not saved",
               calmDown};
}

Result<std::optional<Error>> Training::agreeToStop(Device &device, const Status &read,
                                                   int64_t step) const {
  // Ranks get a signal at different times, or only one does, and each host has its own view of a
  // file. A rank that went by what it saw would wait in a save for ranks that are in a step.
  constexpr uint8_t dataIsLost = UINT8_MAX;
  KERF_LET(cause, device.largestOverRanks(read.ok() ? stop->signal() : dataIsLost));
  if (cause == 0)
    return std::nullopt;
  if (cause == dataIsLost)
    return std::optional(read.ok() ? Error{"another rank can no longer read " + quote(request.data)}
                                   : read.error());
  return std::optional(Error{std::string("the run was stopped by ") + nameOfStopSignal(cause) +
                                 " after step " + std::to_string(step),
                             step > 0 ? "go on with --resume or --resume-if-present" : ""});
}

Result<Measured> Training::run(int64_t rank, Device &device, const Monitor &monitor,
                               const std::function<Status()> &afterFirstStep) const {
  KERF_LET(labels, findBinding(*program, Role::Input, "labels"));
  Progress progress(request, *denseBytes(DType::U8, labels->shape), /*speaks=*/rank == 0,
                    isLaunched);
  std::optional<CheckpointWriter> writer;
  if (!request.save.empty()) {
    KERF_TRY(writer.emplace(request.save, *program, device, rank).begin(modelConfig, extras));
    writer->setOptions(optionsOf(request, *program));
    // Another run may have saved there since the folder was looked at.
    if (writer->holdsCheckpoint() && !request.overwrite &&
        (!isSameFile(request.save, request.resume) || writer->heldStep() != start.step))
      return wouldReplaceCheckpoint(request, writer->heldStep());
  }
  KERF_TRY(progress.start());
  for (const std::string &note : notes)
    progress.say(note);

  Position position = start;
  std::optional<int64_t> savedStep;
  if (isSameFile(request.save, request.resume))
    savedStep = start.step;
  auto withLastSave = [&](const Status &status) -> Status {
    if (status.ok() || !savedStep)
      return status;
    Error error = status.error();
    error.remedy += (error.remedy.empty() ? "" : "; ") + quote(request.save) +
                    " still holds step " + std::to_string(*savedStep);
    return error;
  };
  // A step's loss is from before its update, so only the next step shows that the weights are good.
  // Until then their shards wait beside the old checkpoint.
  auto commit = [&](int64_t step) -> Status {
    const Status status = writer->commit();
    if (status.ok() || writer->isReplaced())
      savedStep = step;
    return withLastSave(status);
  };

  Measured measured;
  std::optional<Error> interruption;
  while (position.step < request.steps) {
    const Result<std::vector<int64_t>> rows =
        tokens ? tokens->readBatch(request.seed, position.sequences) : std::vector<int64_t>();
    if (writer) {
      KERF_LET(cause, agreeToStop(device, rows.ok() ? Status() : rows.error(), position.step));
      interruption = std::move(cause);
      if (interruption)
        break;
    }
    KERF_TRY(rows);
    const bool isSaving = isSaveDue(position.step);
    if (isSaving)
      KERF_TRY(withLastSave(writer->write(position)));
    if (tokens) {
      KERF_TRY(tokens->writeBatch(device, *program, rank, *rows));
      position.sequences += tokens->batchSize;
    }
    const Result<StepFigures> taken =
        takeStep(*program, device, rank, request, ++position.step, [&] {
          return monitor.step(*program, rank, device, position.step - start.step - 1,
                              position.step);
        });
    KERF_TRY(withLastSave(taken.ok() ? Status() : taken.error()));
    const StepFigures &figures = *taken;
    KERF_TRY(progress.record(figures));
    KERF_TRY(withLastSave(checkFinite(figures, *program, device, rank)));
    if (isSaving)
      KERF_TRY(commit(position.step - 1));
    measured.stepSeconds.push_back(figures.seconds);
    measured.losses.push_back(figures.loss);
    measured.gradNorms.push_back(figures.gradNorm);
    if (position.step == start.step + 1)
      KERF_TRY(afterFirstStep());
  }
  measured.bytesSentPerRank = device.bytesSent() / std::max<size_t>(measured.losses.size(), 1);

  if (writer && savedStep != position.step && !(interruption && position.step == start.step)) {
    KERF_TRY(withLastSave(writer->write(position)));
    if (writer->holdsCheckpoint())
      KERF_TRY(withLastSave(tryFinalWeights(rank, device, position)));
    KERF_TRY(commit(position.step));
  }
  if (interruption) {
    // A launcher ends all ranks when one exits, and rank 0 may still be writing the manifest.
    KERF_TRY(device.barrier());
    return withLastSave(*interruption).error();
  }
  if (writer)
    progress.say(quote(request.save) + " holds step " + std::to_string(position.step) + ".");
  return measured;
}

} // namespace kerf::rt
