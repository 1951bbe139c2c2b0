// What rank 0 tells a person, and a plotting script, while training runs.

#ifndef KERF_RUNTIME_TRAIN_PROGRESS_H
#define KERF_RUNTIME_TRAIN_PROGRESS_H

#include "kerf/Runtime/Run.h"

#include <chrono>
#include <fstream>

namespace kerf::rt {

using NamedFigures = std::vector<std::pair<std::string, double>>;

/// Of the held-out data.
struct Evaluated {
  double loss = 0;
  double seconds = 0;
  NamedFigures outputs = {};
  /// The data is at fault, and all ranks know that. Those that met the fault say which it is.
  bool hasFailed = false;
  std::optional<Error> fault = {};
};

struct StepMetrics {
  int64_t step;
  double loss, gradNorm, learningRate, seconds;
  /// For each layer of experts, how many tokens chose each. Only a metrics file needs them.
  std::vector<std::pair<std::string, std::vector<int64_t>>> loads = {};
  NamedFigures outputs = {};               ///< The model's other scalars.
  double lossScale = 0;                    ///< 0 if the loss is not scaled.
  std::optional<Evaluated> evaluated = {}; ///< After the step's update.
};

class Progress {
public:
  /// Does nothing at all unless `speaks`. `isLaunched` is for a rank under mpirun or the like.
  Progress(const TrainRequest &request, int64_t tokensPerStep, bool speaks, bool isLaunched)
      : request(request), tokensPerStep(tokensPerStep), speaks(speaks), isLaunched(isLaunched) {}
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { endLine(); }

  /// Opens the metrics file and starts the clock. A run that resumes adds to the file. Any other
  /// empties it, but only once it has a step to show.
  Status start();
  void say(const std::string &sentence);
  Status record(const StepMetrics &figures);
  void show(const Evaluated &heldOut, int64_t step);

private:
  using Clock = std::chrono::steady_clock;
  void show(const StepMetrics &figures);
  void endLine();
  Error cannotWriteMetrics() const;

  const TrainRequest &request;
  int64_t tokensPerStep;
  bool speaks, isLaunched;
  std::ofstream metrics;
  Clock::time_point lastShown;
  int64_t stepsSinceShown = 0;
  bool hasShown = false, isLineOpen = false, hasRecorded = false;
};

/// 42s, 3m05s, 2h07m.
std::string formatDuration(double seconds);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_PROGRESS_H
