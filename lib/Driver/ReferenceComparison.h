// One model run twice on the same files: as the options ask, and on one CPU rank.

#ifndef KERF_DRIVER_REFERENCECOMPARISON_H
#define KERF_DRIVER_REFERENCECOMPARISON_H

#include "Job.h"

namespace kerf::driver {

/// A new folder, which is removed with the object.
struct TemporaryFolder {
  static Result<std::unique_ptr<TemporaryFolder>> create();
  ~TemporaryFolder();

  std::string path;
};

/// Refuses a compiled job that this machine cannot hold. Random weights may be many gigabytes, so
/// this comes before `completeFiles`.
Status checkMachine(Job &job);

/// Gives the job random files in `folder` for the inputs and the weights that it lacks.
Status completeFiles(Job &job, func::FuncOp model, const std::string &folder);

/// The same model, precision and files, with no parallelism.
Options onOneRank(Options options);
/// Imports the model without the layouts that it may have, and without warnings.
Status importWhole(Job &job);

/// Runs a compiled job for one pass or step. The file `results` gets its outputs or gradients.
Status runOnce(Job &job, rt::RunRequest request, const std::string &results);

/// By the name of an output. In training the keys are phrases, such as "the loss".
using Distances = std::map<std::string, double>;
/// After `runOnce` of both.
Result<Distances> compareRuns(const Job &job, const Job &reference);

struct ReferenceComparison {
  explicit ReferenceComparison(const Options &options)
      : split(options), whole(onOneRank(options)) {}

  Status import();
  /// Runs both jobs, which must be compiled, on the files that the options of `split` name. Their
  /// results go in `folder`.
  Status run(const std::string &folder);

  Job split, whole;
};

} // namespace kerf::driver

#endif // KERF_DRIVER_REFERENCECOMPARISON_H
