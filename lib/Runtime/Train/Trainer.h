// The loop around a training step: where its state comes from, what it is fed, and what is kept.

#ifndef KERF_RUNTIME_TRAIN_TRAINER_H
#define KERF_RUNTIME_TRAIN_TRAINER_H

#include "../Training.h"
#include "Evaluation.h"
#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Formats/Checkpoint/Extras.h"
#include "kerf/Runtime/StopSignals.h"

#include <functional>

namespace kerf::rt {

class Trainer final : public Training {
public:
  static Result<std::shared_ptr<const Training>> prepare(const Program &program,
                                                         const RunRequest &request);

  bool resumes() const override { return checkpoint.has_value(); }
  bool supplies(const Binding &binding) const override;
  const StoredTensor *keptBuffer(const Binding &binding) const override {
    return extras.find(binding);
  }
  Program gradientFile() const override;
  Status load(int64_t rank, Device &device) const override;
  Result<Measured> run(int64_t rank, Device &device, const Monitor &monitor,
                       const std::function<Status()> &afterFirstStep) const override;

private:
  friend class CallerTrainer;

  /// Follows `resume`, which may give both.
  Status settleSeedAndConfig();
  Status gatherExtras(const RunRequest &run);
  /// What each checkpoint records.
  Manifest describeRun(ShardTable table, const TrainRequest &options,
                       const FrozenWeights &untrained) const;
  /// Follows `resume`, which may give the eos token.
  Status openData();
  Status resume(const RunRequest &run);
  Status settleFrozen(const RunRequest &run);
  /// What one rank's loop keeps from step to step.
  struct Loop;
  Status beginSaving(Loop &loop) const;
  /// Why all ranks stop before the next step, if they do. `read` is how this one's batch fared.
  Result<std::optional<Error>> agreeToStop(Loop &loop, const Status &read) const;
  /// The held-out figures, if they are due.
  Result<std::optional<Evaluated>> evaluate(Loop &loop) const;
  Status advance(Loop &loop, const Batch &batch,
                 const std::function<Status()> &afterFirstStep) const;
  /// Takes the steps, and saves after the last. An interruption is an error.
  Status runSteps(Loop &loop, const std::function<Status()> &afterFirstStep) const;
  /// Whether --save-every asks for a checkpoint after `step`.
  bool isSaveDue(int64_t step) const;
  Status noteOrigins(const std::string &weights);
  /// Runs a step for its loss alone. That spoils the weights, so their shards are written first.
  Status tryFinalWeights(Loop &loop) const;

  const Program *program = nullptr;
  TrainRequest request; ///< With the seed, the hyper-parameters and the checkpoint decided.
  bool hasWeights = false;
  std::optional<int64_t> localRank; ///< Among those on its host, under a launcher.
  Position start;
  std::unique_ptr<Examples> data;
  std::optional<Evaluation> evaluation;
  std::optional<CheckpointReader> checkpoint;
  std::optional<DeferredStop> stop; ///< With --save.
  std::string modelConfig;
  Extras extras;
  FrozenWeights frozen;
  std::vector<std::string> notes; ///< For rank 0 to print.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_TRAINER_H
