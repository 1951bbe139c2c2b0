// One training step, and whether its results are numbers.

#ifndef KERF_RUNTIME_TRAIN_STEP_H
#define KERF_RUNTIME_TRAIN_STEP_H

#include "Progress.h"
#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

Result<const Binding *> findBinding(const Program &program, Role role, const std::string &name,
                                    std::optional<int64_t> holder = {});

Result<double> readScalar(const Program &program, Device &device, int64_t rank,
                          const std::string &name);

/// Runs a step, and again while `isRepeated` says so. Returns its seconds.
using StepRunner = std::function<Result<double>(const std::function<Result<bool>()> &isRepeated)>;

/// Writes the settings of `step`, runs it, and reads the loss and the norm. If the program scales
/// its loss, a step that overflows has changed nothing, and is repeated at half the `lossScale`.
/// That is 0 before the first step.
Result<StepMetrics> takeStep(const Program &program, Device &device, int64_t rank,
                             const TrainRequest &request, int64_t step, double &lossScale,
                             const StepRunner &run);

/// Every rank sees the same figures, so all stop together.
Status checkFinite(const StepMetrics &figures, const Program &program, Device &device,
                   int64_t rank);
/// For the step that only tries the last weights.
Status checkFinalLoss(const StepMetrics &figures);

bool areFinite(DType type, const char *data, int64_t count);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_STEP_H
