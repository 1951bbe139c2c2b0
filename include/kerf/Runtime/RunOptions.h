// The options that `kerf` and an emitted executable share, as one table for parsing, for --help and
// for handing a request from the one to the other.

#ifndef KERF_RUNTIME_RUNOPTIONS_H
#define KERF_RUNTIME_RUNOPTIONS_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Run.h"
#include "kerf/Support/Option.h"

namespace kerf::rt {

OptionTable optionRows(RunRequest &request);

/// Whether `option`, a row of `request`, differs from its default or is a hyper-parameter that was
/// given.
bool isSet(const Option &option, const RunRequest &request);

/// The words that set, without rounding, every option of the table that `isSet`.
std::vector<std::string> formatRunOptions(RunRequest request);

/// These refuse options that make no sense together. That is wrong usage.
Status checkSchedule(const Optimizer &optimizer);
Status checkTrainOptions(const TrainRequest &request);
Status checkGenerationOptions(const RunRequest &request);
/// `report` is a file that the caller writes after the run.
Status checkProfilingOptions(const RunRequest &request, const std::string &report = "");

/// Refuses an output, given as `flag`, in the place of a manifest or a shard of --save or --resume.
Status checkIsOutsideCheckpoints(const TrainRequest &request, const std::string &flag,
                                 const std::string &path);

} // namespace kerf::rt

#endif // KERF_RUNTIME_RUNOPTIONS_H
