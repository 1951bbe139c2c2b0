// Training whose loop is the caller's. Train/ answers, and a forward pass is built without it.

#ifndef KERF_LIB_RUNTIME_INSTANCE_CALLERTRAINING_H
#define KERF_LIB_RUNTIME_INSTANCE_CALLERTRAINING_H

#include "../Training.h"

#include <map>

namespace kerf::rt {

/// A function that takes a rank is called on every rank at once, and the others on one thread.
class CallerTraining {
public:
  /// Opens and checks the checkpoint of `request`, if it resumes. With `isBlank`, the caller will
  /// write every weight.
  static Result<std::unique_ptr<CallerTraining>> open(const Program &program,
                                                      const RunRequest &request, bool isBlank);
  virtual ~CallerTraining() = default;

  /// What the weights and the state start as.
  virtual const Training &origin() const = 0;
  /// Lets go of its files, once they are loaded.
  virtual void closeOrigin() = 0;

  /// Whether the hyper-parameters fit each other and the program.
  virtual Status checkOptions() const = 0;
  virtual Status step(int64_t rank, Device &device, const Monitor &monitor, int64_t index) = 0;
  /// Follows a step that every rank has taken.
  virtual void countStep() = 0;
  /// For another entry.
  virtual Status writeSettings(const Program &entry, int64_t rank, Device &device) const = 0;

  /// `buffers` are the values of those that the caller has written. With `hasWrittenWeights`, no
  /// frozen weight can be left in the file that it came from.
  virtual Status prepareSave(const std::string &folder, bool hasWrittenWeights,
                             const std::map<std::string, StoredTensor> &buffers) = 0;
  virtual Status save(int64_t rank, Device &device) const = 0;
  /// Follows a save that every rank has finished.
  virtual void countSave() = 0;

  RunRequest options; ///< With those that a checkpoint has restored.
  int64_t steps = 0;
};

/// Refuses a folder of weights whose config contradicts the model's.
Status checkWeightsAreOwn(const RunRequest &request);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_INSTANCE_CALLERTRAINING_H
