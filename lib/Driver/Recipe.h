// The compiler's part in what a checkpoint records. kerf/Runtime/Train/Recipe.h has the terms.

#ifndef KERF_DRIVER_RECIPE_H
#define KERF_DRIVER_RECIPE_H

#include "Job.h"
#include "kerf/Runtime/Train/Recipe.h"

namespace kerf::driver {

/// Decides which checkpoint `kerf train` resumes, if any, and takes from it the options that are
/// compiled in and were not given. A run that would lose a checkpoint is refused here, at once.
Status prepareToTrain(Options &options);

/// If one of those options caused `error`, its remedy says that the checkpoint gave it.
Error blameStoredOptions(Options options, Error error);

/// Follows `Job::import`.
rt::NamedTexts identityOf(Job &job);

/// Has a training program carry those options, and the model's identity, which only checkpoints
/// need. Follows `Job::import`.
void recordRecipe(Job &job, bool withIdentity);

} // namespace kerf::driver

#endif // KERF_DRIVER_RECIPE_H
