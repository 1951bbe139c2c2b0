// The options that `kerf` and an emitted executable share, as one table for parsing, for --help and
// for handing a request from the one to the other.

#ifndef KERF_RUNTIME_RUNOPTIONS_H
#define KERF_RUNTIME_RUNOPTIONS_H

#include "kerf/Runtime/Run.h"
#include "kerf/Runtime/TensorFile.h"

#include <span>

namespace kerf::rt {

struct RunOption {
  enum class Scope {
    AnyRun,
    Training,    ///< How to train. A config file may set it.
    OneTraining, ///< The files and the length of one run.
    Watching     ///< Profiles and statistics, of a forward pass or of training.
  };
  /// Pointers into a request, with what each accepts.
  struct Count {
    int64_t *field;
    int64_t least, most;
  };
  struct Real {
    std::vector<double *> fields; ///< Written with commas between them.
    bool (*accepts)(double);
    const char *wanted;
  };
  struct Text {
    std::string *field;
    std::vector<std::string> choices = {}; ///< None for a path.
  };
  using Field = std::variant<Count, Real, Text, bool *, std::vector<int64_t> *>;

  /// An error starts with `subject`, such as "option '--lr'". A switch takes "true" or "false".
  Status set(RunRequest &request, const std::string &text, const std::string &subject) const;
  /// The text that `set` would take, without rounding.
  std::string valueIn(RunRequest request) const;
  /// Whether it differs from its default, or is a hyper-parameter that was given.
  bool isSet(const RunRequest &request) const;

  const char *flag;
  const char *placeholder; ///< Empty for a switch.
  const char *help;
  Scope scope;
  Field (*fieldOf)(RunRequest &);
};

std::span<const RunOption> runOptions();

/// The words that set, without rounding, every option of the table that `isSet`.
std::vector<std::string> formatRunOptions(const RunRequest &request);

/// These refuse options that make no sense together. That is wrong usage.
Status checkTrainOptions(const TrainRequest &request);
/// `report` is a file that the caller writes after the run.
Status checkWatchOptions(const RunRequest &request, const std::string &report = "");

/// Refuses an output, given as `flag`, in the place of a manifest or a shard of --save or --resume.
Status checkIsOutsideCheckpoints(const TrainRequest &request, const std::string &flag,
                                 const std::string &path);

/// Whether --data is a file of tokens, by --token-type or by its own account, and not a batch.
bool holdsTokens(const TrainRequest &request);
/// Opens what --data names when it does not hold tokens.
Result<TensorFile> openBatch(const std::string &path);

} // namespace kerf::rt

#endif // KERF_RUNTIME_RUNOPTIONS_H
