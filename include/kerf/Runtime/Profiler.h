// Profilers, which a loop steps. This one records the calls 2 to 4 of an embedder's own loop:
//
//   const rt::ProfileWindow window{.wait = 1, .warmup = 1, .active = 3};
//   options.profiler = rt::Profiler::combine({rt::Profiler::kernels("profile", window),
//                                             rt::Profiler::memory("profile", window)});
//   KERF_LET(runner, Runner::load(path, options));
//   for (const rt::TensorView &batch : batches)
//     KERF_TRY(runner.call(batch));
//   KERF_LET(note, options.profiler->finish());

#ifndef KERF_RUNTIME_PROFILER_H
#define KERF_RUNTIME_PROFILER_H

#include "kerf/Runtime/Program.h"

#include <chrono>
#include <memory>

namespace kerf::rt {

/// Steps count from 0. Those that wait run as usual, and those that warm up are timed in vain.
struct ProfileWindow {
  int64_t wait = 1, warmup = 1, active = 3;
  std::vector<int64_t> ranks = {}; ///< With none, all.

  int64_t length() const { return wait + warmup + active; }
  bool operator==(const ProfileWindow &) const = default;
};

/// When an instruction ran, in seconds from the start of its step.
struct Span {
  double start = 0, end = 0;
  /// A collective's span is on its own stream. So long from its start, it also held the rank up.
  double blocked = 0;
};

struct TimedStep {
  const Program &program; ///< The whole one, unrolled.
  int64_t rank;
  int64_t index;  ///< In the window's count.
  int64_t number; ///< As the user counts: from 1, and on from a checkpoint.
  std::chrono::system_clock::time_point start;
  double seconds;
  /// For the instructions of the rank's step. If that failed, for those before the failure.
  std::vector<Span> spans;
  bool isWhole;
  std::string device; ///< Its name.
};

/// One serves all the ranks of a run, which may be threads or forked processes, and call it at
/// once.
class Profiler {
public:
  /// Writes trace.json, summary.txt and summary.json into `folder`.
  static std::shared_ptr<Profiler> kernels(std::string folder, ProfileWindow window = {});
  /// Writes memory.json and memory.txt.
  static std::shared_ptr<Profiler> memory(std::string folder, ProfileWindow window = {});
  /// Each keeps its own window.
  static std::shared_ptr<Profiler> combine(std::vector<std::shared_ptr<Profiler>> parts);

  virtual ~Profiler() = default;

  /// Before the ranks start. Of the processes that a launcher started, one is the `leader`.
  virtual Status begin(int64_t ranks, bool isLeader) { return {}; }
  virtual bool times(int64_t rank, int64_t index) const = 0;
  /// After each step that it `times`.
  virtual Status record(const TimedStep &step) = 0;
  /// After the ranks have stopped, with the run's error if it failed. Writes what there is, and
  /// returns a sentence if that is less than was asked for.
  virtual Result<std::string> finish(const Status &outcome = {}) { return std::string(); }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROFILER_H
