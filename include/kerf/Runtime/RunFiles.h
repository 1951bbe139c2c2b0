// The files that a run writes beside its checkpoint.

#ifndef KERF_RUNTIME_RUNFILES_H
#define KERF_RUNTIME_RUNFILES_H

#include "kerf/Runtime/Run.h"

namespace kerf::rt {

/// A job that was killed before its first save starts again, but is the same job.
inline bool appendsMetrics(const TrainRequest &request) {
  return !request.resume.empty() || request.resumeIfPresent;
}

/// Refuses a new run whose --metrics file holds another run's. Follows `settleCheckpointFolders`.
Status checkMetricsAreKept(const TrainRequest &request);

/// Makes the folder of `file` now, if the run is to make it later for --save or --profile.
Status makeFolderEarly(const RunRequest &request, const std::string &file);

} // namespace kerf::rt

#endif // KERF_RUNTIME_RUNFILES_H
