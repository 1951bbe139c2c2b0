// The steps of a run, and the saves between them.

#include "Trainer.h"

#include "../Transfer.h"
#include "Resume.h"
#include "SavingDevice.h"
#include "Step.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {

/// In a step: the labels, or else the first input's integers, or else its examples.
static int64_t countTokens(const Program &program) {
  if (const auto labels = findBinding(program, Role::Input, "labels"); labels.ok())
    return *denseBytes(DType::U8, (*labels)->shape);
  for (const Binding &input : program.bindings)
    if (input.role == Role::Input && !input.shape.empty())
      return isFloat(input.dtype) ? input.shape[0] : *denseBytes(DType::U8, input.shape);
  return 1;
}

Status Trainer::tryFinalWeights(int64_t rank, Device &device, const Position &position) const {
  // The last batch is used again if there is one, so that a bad token in data that the run was
  // never to read cannot cost it its result.
  if (position.step == start.step) {
    KERF_LET(batch, BatchStream(*data, position).take());
    KERF_TRY(writeBatch(device, *program, rank, batch));
  }
  KERF_LET(figures, takeStep(*program, device, rank, request, position.step,
                             [&] { return runCheckedStep(program->partOf(rank), device); }));
  return checkFinalLoss(figures);
}

Result<std::optional<Error>> Trainer::agreeToStop(Device &device, const Status &read,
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

Result<Measured> Trainer::run(int64_t rank, Device &device, const Monitor &monitor,
                              const std::function<Status()> &afterFirstStep) const {
  Progress progress(request, countTokens(*program), /*speaks=*/rank == 0, isLaunched);
  SavingDevice saving(*program, device, rank);
  std::optional<CheckpointWriter> writer;
  if (!request.save.empty()) {
    KERF_LET(table, shardTableOf(*program));
    Manifest description{.layout = std::move(table),
                         .options = optionsOf(request, *program),
                         .identity = {program->identity.begin(), program->identity.end()},
                         .modelConfig = modelConfig};
    KERF_TRY(writer.emplace(request.save, saving, rank).begin(std::move(description), extras));
    // Another run may have saved there since the folder was looked at.
    if (writer->holdsCheckpoint() && !request.overwrite &&
        (!areSameEntry(request.save, request.resume) || writer->heldStep() != start.step))
      return wouldReplaceCheckpoint(request, writer->heldStep());
  }
  KERF_TRY(progress.start());
  for (const std::string &note : notes)
    progress.say(note);

  Position position = start;
  std::optional<int64_t> savedStep;
  if (areSameEntry(request.save, request.resume))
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
  BatchStream batches(*data, start);
  std::optional<Error> interruption;
  while (position.step < request.steps) {
    const Result<Batch> rows = batches.take();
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
    KERF_TRY(writeBatch(device, *program, rank, *rows));
    batches.advance(/*isWanted=*/position.step + 1 < request.steps);
    position.sequences = batches.place();
    const Result<StepMetrics> taken =
        takeStep(*program, device, rank, request, ++position.step, [&] {
          return monitor.step(*program, rank, device, position.step - start.step - 1,
                              position.step);
        });
    KERF_TRY(withLastSave(taken.ok() ? Status() : taken.error()));
    const StepMetrics &figures = *taken;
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
