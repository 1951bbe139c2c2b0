// The steps of a run, and the saves between them.

#include "Trainer.h"

#include "../Transfer.h"
#include "BatchStream.h"
#include "Resume.h"
#include "Saver.h"
#include "Step.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cmath>
#include <tuple>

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

struct Trainer::Loop {
  int64_t rank;
  Device &device;
  const Monitor &monitor;
  Position position;
  BatchStream batches;
  Progress progress;
  Measured measured = {};
  double sentInEvaluations = 0;
  std::optional<Evaluated> failedEvaluation = {}; ///< It ends the run, which first saves.
  std::optional<Saver> saver = {};                ///< With --save.
};

Status Trainer::beginSaving(Loop &loop) const {
  KERF_LET(table, shardTableOf(*program, frozen));
  return loop.saver.emplace(*program, frozen, request, loop.device, loop.rank)
      .begin(describeRun(std::move(table), request, frozen), extras, start.step,
             localRank.value_or(loop.rank));
}

Status Trainer::tryFinalWeights(Loop &loop) const {
  // The last batch is used again if there is one, so that a bad token in data that the run was
  // never to read cannot cost it its result.
  if (loop.position.step == start.step) {
    KERF_LET(batch, loop.batches.take());
    KERF_TRY(writeBatch(loop.device, *program, loop.rank, batch));
  }
  double lossScale = loop.position.lossScale;
  KERF_LET(figures, takeStep(*program, loop.device, loop.rank, request, loop.position.step,
                             lossScale, [&](const auto &) {
                               return runCheckedStep(program->partOf(loop.rank), loop.device);
                             }));
  return checkFinalLoss(figures);
}

Result<std::optional<Error>> Trainer::agreeToStop(Loop &loop, const Status &read) const {
  if (!loop.saver)
    return read.ok() ? std::nullopt : std::optional(read.error());
  // Ranks get a signal at different times, or only one does, and each host has its own view of a
  // file. A rank that went by what it saw would wait in a save for ranks that are in a step.
  constexpr uint8_t dataIsLost = Saver::largestCause;
  KERF_LET(cause, loop.saver->exchange(read.ok() ? stop->signal() : dataIsLost));
  if (cause == 0)
    return std::nullopt;
  if (cause == dataIsLost)
    return std::optional(read.ok() ? Error{"another rank can no longer read " + quote(request.data)}
                                   : read.error());
  const int64_t step = loop.position.step;
  return std::optional(Error{std::string("the run was stopped by ") + nameOfStopSignal(cause) +
                                 " after step " + std::to_string(step),
                             step > 0 ? "go on with --resume or --resume-if-present" : ""});
}

Result<std::optional<Evaluated>> Trainer::evaluate(Loop &loop) const {
  const int64_t step = loop.position.step;
  const bool isDue =
      step == request.steps || (request.evalEvery > 0 && step % request.evalEvery == 0);
  if (!evaluation || !isDue)
    return std::nullopt;
  loop.sentInEvaluations -= loop.device.bytesSent();
  KERF_LET(evaluated, evaluation->run(loop.device, loop.rank, request, step));
  loop.sentInEvaluations += loop.device.bytesSent();
  if (evaluated.hasFailed) {
    loop.failedEvaluation = std::move(evaluated);
    return std::nullopt;
  }
  loop.measured.evalLosses.push_back(evaluated.loss);
  return std::optional(std::move(evaluated));
}

Status Trainer::advance(Loop &loop, const Batch &batch,
                        const std::function<Status()> &afterFirstStep) const {
  const int64_t step = ++loop.position.step;
  KERF_TRY(writeBatch(loop.device, *program, loop.rank, batch));
  loop.batches.advance(/*isWanted=*/step < request.steps);
  loop.position.sequences = loop.batches.place();
  KERF_LET(figures, takeStep(*program, loop.device, loop.rank, request, step,
                             loop.position.lossScale, [&](const auto &isRepeated) {
                               return loop.monitor.step(*program, loop.rank, loop.device,
                                                        step - start.step - 1, step, isRepeated);
                             }));
  const bool isFinite = std::isfinite(figures.loss) && std::isfinite(figures.gradNorm);
  if (loop.saver && isFinite)
    loop.saver->confirm();
  // An evaluation writes over the gradients.
  if (isFinite && step == start.step + 1)
    KERF_TRY(afterFirstStep());
  const auto evaluated = isFinite ? evaluate(loop) : std::optional<Evaluated>();
  figures.evaluated = evaluated.ok() ? *evaluated : std::nullopt;
  KERF_TRY(loop.progress.record(figures));
  KERF_TRY(evaluated);
  // Every rank sees these figures, so all can still finish a save that an earlier step confirmed.
  if (loop.saver && !isFinite)
    KERF_TRY(loop.saver->finish());
  KERF_TRY(checkFinite(figures, *program, loop.device, loop.rank));
  loop.measured.stepSeconds.push_back(figures.seconds);
  loop.measured.losses.push_back(figures.loss);
  loop.measured.gradNorms.push_back(figures.gradNorm);
  return {};
}

Status Trainer::runSteps(Loop &loop, const std::function<Status()> &afterFirstStep) const {
  const Position &position = loop.position;
  std::optional<Error> interruption;
  if (position.step == request.steps) {
    KERF_LET(evaluated, evaluate(loop));
    if (evaluated)
      loop.progress.show(*evaluated, position.step);
  }
  while (position.step < request.steps && !loop.failedEvaluation) {
    const Result<Batch> batch = loop.batches.take();
    KERF_LET(cause, agreeToStop(loop, batch.ok() ? Status() : batch.error()));
    interruption = std::move(cause);
    if (interruption)
      break;
    if (isSaveDue(position.step))
      KERF_TRY(loop.saver->start(position));
    KERF_TRY(advance(loop, *batch, afterFirstStep));
  }
  loop.measured.bytesSentPerRank = (loop.device.bytesSent() - loop.sentInEvaluations) /
                                   std::max<size_t>(loop.measured.losses.size(), 1);
  if (loop.saver && loop.saver->savedStep != position.step &&
      !(interruption && position.step == start.step))
    KERF_TRY(loop.saver->saveLast(position, [&] { return tryFinalWeights(loop); }));
  if (!loop.failedEvaluation)
    return interruption ? *interruption : Status();
  // A rank that knows the fault does not wait here, and so its error is the first.
  if (!loop.failedEvaluation->fault)
    KERF_TRY(loop.device.barrier());
  return loop.failedEvaluation->fault.value_or(Error{"another rank could not evaluate"});
}

Result<Measured> Trainer::run(int64_t rank, Device &device, const Monitor &monitor,
                              const std::function<Status()> &afterFirstStep) const {
  Loop loop{rank,
            device,
            monitor,
            start,
            BatchStream(*data, start),
            Progress(request, countTokens(*program), /*speaks=*/rank == 0, localRank.has_value())};
  if (!request.save.empty())
    KERF_TRY(beginSaving(loop));
  KERF_TRY(loop.progress.start());
  for (const std::string &note : notes)
    loop.progress.say(note);
  if (const Status status = runSteps(loop, afterFirstStep); !status.ok()) {
    if (!loop.saver)
      return status.error();
    // Any error of an only rank is one that all ranks see.
    if (program->numRanks() == 1)
      std::ignore = loop.saver->finish();
    return loop.saver->explain(status.error());
  }
  if (loop.saver)
    loop.progress.say(quote(request.save) + " holds step " + std::to_string(loop.position.step) +
                      ".");
  return std::move(loop.measured);
}

} // namespace kerf::rt
