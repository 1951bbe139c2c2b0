// Weights of the right shapes may belong to another model. These checks compare a model or a config
// with what the weights say of their origin, and all yield to --allow-model-change.

#ifndef KERF_DRIVER_CONFIGFIT_H
#define KERF_DRIVER_CONFIGFIT_H

#include "Job.h"

namespace kerf::driver {

/// Whether a folder given as --weights, and a --model-config, are of the imported model.
Status checkGivenWithModel(Job &job);

/// Whether the --model-config of `kerf export` describes the checkpoint.
Status checkGivenWithCheckpoint(const Options &options);

} // namespace kerf::driver

#endif // KERF_DRIVER_CONFIGFIT_H
