// Takes the place of Train/ in the project of a forward pass.

#include "Training.h"

#include "kerf/Runtime/RunOptions.h"

namespace kerf::rt {

Result<std::shared_ptr<const Training>> prepareTraining(const Program &, const RunRequest &) {
  return Error{"the program trains, but its runtime was written for a forward pass",
               "write the project again with 'kerf compile --train'"};
}

/// A forward pass has no --save and no --resume.
Status checkIsOutsideCheckpoints(const TrainRequest &, const std::string &, const std::string &) {
  return {};
}

} // namespace kerf::rt
