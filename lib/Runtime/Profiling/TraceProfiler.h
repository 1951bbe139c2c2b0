// What the built-in profilers share: a window, and a Chrome trace that all ranks write.
//
// Each rank adds each step to a file of its own, which opens as a trace by itself. So a rank that
// is killed loses nothing but the step that it is in. The last rank to end the window joins the
// files, so a long run need not end first. `finish` joins what there is then, and removes them.

#ifndef KERF_RUNTIME_PROFILING_TRACEPROFILER_H
#define KERF_RUNTIME_PROFILING_TRACEPROFILER_H

#include "kerf/Runtime/Profiler.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Json.h"

#include <map>
#include <mutex>

namespace kerf::rt {

/// The events of one step on one rank. Times are seconds from the step's start.
class StepEvents {
public:
  StepEvents(const TimedStep &step, double offset) : step(step), offset(offset) {}

  /// `phase` is the trace format's letter.
  OrderedJson &add(const char *phase, const std::string &name, const std::string &category,
                   double time, int64_t track = 0);
  OrderedJson &addSpan(const std::string &name, const std::string &category, double start,
                       double end, int64_t track);
  void nameTrack(int64_t track, const std::string &name);

  const TimedStep &step;
  std::vector<OrderedJson> events;

private:
  /// Microseconds, in whole nanoseconds, so that neighbours do not come to overlap.
  double toTrace(double time) const;

  double offset;
};

class TraceProfiler : public Profiler {
public:
  /// `stem` names the trace, and `others` are the files that `summarize` returns.
  TraceProfiler(std::string folder, ProfileWindow window, std::string stem,
                std::vector<std::string> others)
      : folder(std::move(folder)), window(std::move(window)), stem(std::move(stem)),
        others(std::move(others)) {}

  Status begin(int64_t ranks, bool isLeader) override;
  bool times(int64_t rank, int64_t index) const override;
  Status record(const TimedStep &step) override;
  Result<std::string> finish(const Status &outcome) override;

protected:
  /// Track 0 is taken, by the event of the step itself. Returns that event's arguments.
  virtual OrderedJson describe(StepEvents &events) const = 0;
  /// While finishing, for each whole step of each rank. The step's own event is the last.
  virtual void tally(int64_t rank, std::span<const Json> events) = 0;
  /// The contents of the `others`. `heading` says what was recorded.
  virtual std::vector<std::string> summarize(const std::string &heading) = 0;

private:
  std::string partOf(int64_t rank) const;
  bool covers(int64_t rank) const;
  bool hasEndedWindow(int64_t rank) const;
  void removeParts() const;
  Result<std::string> join(const Status &outcome);
  /// Returns the number of whole steps.
  Result<int64_t> copyPart(int64_t rank, int64_t commonOrigin, PendingFile &trace);

  std::string folder;
  ProfileWindow window;
  std::string stem;
  std::vector<std::string> others;
  int64_t numRanks = 0;
  std::mutex joining;
  bool isJoined = false; ///< Whether this process has written the files of the whole window.
  std::chrono::system_clock::time_point origin;
};

/// What `event` has under "args" and `key`, or 0.
double argumentOf(const Json &event, const char *key);
/// The string under `key`, or "".
std::string textOf(const Json &object, const char *key);

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROFILING_TRACEPROFILER_H
