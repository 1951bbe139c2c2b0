// The loop around a training step: where its state comes from, what it is fed, and what is kept.

#ifndef KERF_RUNTIME_TRAIN_TRAINER_H
#define KERF_RUNTIME_TRAIN_TRAINER_H

#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Formats/Checkpoint/Extras.h"
#include "TokenFile.h"
#include "kerf/Runtime/StopSignals.h"

#include <functional>

namespace kerf::rt {

class Training {
public:
  /// Opens and checks the data and the checkpoints, and writes nothing.
  static Result<std::shared_ptr<const Training>> prepare(const Program &program,
                                                         const RunRequest &request);

  bool resumes() const { return checkpoint.has_value(); }

  /// False for what the caller must load: a Parameter from the weights, or an Input from the data.
  bool supplies(const Binding &binding) const;

  /// The value of a buffer, if it is one that checkpoints keep. Otherwise null.
  const StoredTensor *keptBuffer(const Binding &binding) const { return extras.find(binding); }

  /// A program whose outputs are the whole gradients.
  Program gradientFile() const;

  /// Fills the weights and the state that this supplies.
  Status load(int64_t rank, Device &device) const;

  /// Runs the steps, and returns their times, losses, norms and traffic. Every rank calls it.
  /// A run with --save that is told to stop, or loses its data, saves and then returns an error.
  Result<Measured> run(int64_t rank, Device &device, const Monitor &monitor,
                       const std::function<Status()> &afterFirstStep) const;

private:
  Status openData();
  Status resume(const std::string &model);
  /// Why all ranks stop before the next step, if they do. `read` is how this one's batch fared.
  Result<std::optional<Error>> agreeToStop(Device &device, const Status &read, int64_t step) const;
  /// Whether --save-every asks for a checkpoint after `step`.
  bool isSaveDue(int64_t step) const;
  Status noteOrigins(const std::string &weights);
  /// Runs a step for its loss alone. That spoils the weights, so their shards are written first.
  Status tryFinalWeights(int64_t rank, Device &device, const Position &position) const;

  const Program *program = nullptr;
  TrainRequest request; ///< With the seed, the hyper-parameters and the checkpoint decided.
  bool hasWeights = false, isLaunched = false;
  Position start;
  std::optional<TokenFile> tokens;
  std::optional<CheckpointReader> checkpoint;
  std::optional<DeferredStop> stop; ///< With --save.
  std::string modelConfig;
  Extras extras;
  std::vector<std::string> notes; ///< For rank 0 to print.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_TRAINER_H
