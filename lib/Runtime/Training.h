// What a run asks of training. Train/ answers, and a forward pass is built without that folder.

#ifndef KERF_RUNTIME_TRAINING_H
#define KERF_RUNTIME_TRAINING_H

#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

class Training {
public:
  virtual ~Training() = default;

  virtual bool resumes() const = 0;

  /// False for what the caller must load: a Parameter from the weights.
  virtual bool supplies(const Binding &binding) const = 0;
  /// The value of a buffer, if it is one that checkpoints keep. Otherwise null.
  virtual const StoredTensor *keptBuffer(const Binding &binding) const = 0;

  /// A program whose outputs are the whole gradients.
  virtual Program gradientFile() const = 0;

  /// Fills the weights and the state that this supplies.
  virtual Status load(int64_t rank, Device &device) const = 0;

  /// Runs the steps, and returns their times, losses, norms and traffic. Every rank calls it.
  /// A run with --save that is told to stop, or loses its data, saves and then returns an error.
  virtual Result<Measured> run(int64_t rank, Device &device, const Monitor &monitor,
                               const std::function<Status()> &afterFirstStep) const = 0;
};

/// Opens and checks the data and the checkpoints, and writes nothing.
Result<std::shared_ptr<const Training>> prepareTraining(const Program &program,
                                                        const RunRequest &request);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAINING_H
