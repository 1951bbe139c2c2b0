// Compares a run with the checkpoint that it resumes. kerf/Runtime/Train/Recipe.h has the terms.

#ifndef KERF_RUNTIME_TRAIN_RESUME_H
#define KERF_RUNTIME_TRAIN_RESUME_H

#include "kerf/Runtime/Train/Recipe.h"

namespace kerf::rt {

/// For a run that would replace the checkpoint of `step` in its --save folder, and may not.
Error wouldReplaceCheckpoint(const TrainRequest &request, int64_t step);

/// What a checkpoint of this run stores.
NamedTexts optionsOf(const TrainRequest &request, const Program &program);

/// Gives `request` the seed and the hyper-parameters of `saved` that it does not set itself. Adds
/// sentences on what is kept and on what has changed to `notes`.
Status restoreOptions(const Manifest &saved, const Program &program, TrainRequest &request,
                      std::vector<std::string> &notes);

/// Refuses the checkpoint of another model, unless the request allows that. Differences that are
/// let through go to `notes`.
Status checkSameModel(const Manifest &saved, const Program &program, const TrainRequest &request,
                      std::vector<std::string> &notes);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_RESUME_H
