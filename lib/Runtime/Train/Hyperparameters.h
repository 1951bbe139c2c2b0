// What the host gives a training step, other than data and stored weights.

#ifndef KERF_RUNTIME_TRAIN_HYPERPARAMETERS_H
#define KERF_RUNTIME_TRAIN_HYPERPARAMETERS_H

#include "kerf/Runtime/Device.h"

namespace kerf::rt {

/// Steps count from 1.
double learningRateAt(const TrainRequest &request, int64_t step);

/// Refuses a cool-down that is longer than its run.
Status checkCooldown(const TrainRequest &request);
/// Refuses a hyper-parameter that was given, but would change nothing.
Status checkHyperparametersAreRead(const TrainRequest &request, const Program &program);

/// Writes the Setting bindings that `rank` holds, for `step`.
Status writeSettings(Device &device, const Program &program, int64_t rank,
                     const TrainRequest &request, int64_t step, double lossScale = 1);

/// Fills `rank`'s share of a weight or a State with its starting values, and the padding with
/// zeros. A value depends on the seed, the name and its place in the whole tensor, and on no mesh.
Status writeInitial(Device &device, const Program &program, const Binding &binding, int64_t rank,
                    int64_t seed);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_HYPERPARAMETERS_H
