// One training step, and whether its results are numbers.

#ifndef KERF_RUNTIME_TRAIN_STEP_H
#define KERF_RUNTIME_TRAIN_STEP_H

#include "Progress.h"
#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

Result<const Binding *> findBinding(const Program &program, Role role, const std::string &name,
                                    std::optional<int64_t> holder = {});

/// Writes the settings of `step`, calls `run` for its seconds, and reads the loss and the norm.
Result<StepMetrics> takeStep(const Program &program, Device &device, int64_t rank,
                             const TrainRequest &request, int64_t step,
                             const std::function<Result<double>()> &run);

/// Every rank sees the same figures, so all stop together.
Status checkFinite(const StepMetrics &figures, const Program &program, Device &device,
                   int64_t rank);
/// For the step that only tries the last weights.
Status checkFinalLoss(const StepMetrics &figures);

bool areFinite(DType type, const char *data, int64_t count);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_STEP_H
