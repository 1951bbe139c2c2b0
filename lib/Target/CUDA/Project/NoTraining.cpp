// Takes the place of Train/ in the project of a forward pass.

#include "Instance/CallerTraining.h"

#include "kerf/Runtime/RunOptions.h"

namespace kerf::rt {

static Error lacksTraining() {
  return {"the program trains, but its runtime was written for a forward pass",
          "write the project again with 'kerf compile --train'"};
}

Result<std::shared_ptr<const Training>> prepareTraining(const Program &, const RunRequest &) {
  return lacksTraining();
}

Result<std::unique_ptr<CallerTraining>> CallerTraining::open(const Program &, const RunRequest &,
                                                             bool) {
  return lacksTraining();
}

/// An emitted forward pass has no config to compare with.
Status checkWeightsAreOwn(const RunRequest &) { return {}; }

/// A forward pass has no --save and no --resume.
Status checkIsOutsideCheckpoints(const TrainRequest &, const std::string &, const std::string &) {
  return {};
}

} // namespace kerf::rt
