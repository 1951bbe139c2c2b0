// Runs steps under a profiler, and reads the statistics that they leave.

#ifndef KERF_RUNTIME_MONITOR_H
#define KERF_RUNTIME_MONITOR_H

#include "kerf/Runtime/Profiler.h"

#include <functional>

namespace kerf::rt {

class Device;

struct StatisticsRequest {
  std::string file;  ///< Of JSON Lines, or empty.
  int64_t every = 1; ///< Steps whose number this divides are written.
};

/// With nothing to watch, a step is only run and its indices checked.
class Monitor {
public:
  Monitor() = default;
  Monitor(std::shared_ptr<Profiler> profiler, StatisticsRequest statistics)
      : profiler(std::move(profiler)), statistics(std::move(statistics)) {}

  /// Before the ranks start. Unless it `appends`, the leader empties the statistics' file.
  Status begin(const Program &program, bool isLeader, bool appends) const;
  /// Every rank calls it. Returns the step's seconds. `index` and `number` are as in `TimedStep`.
  /// The step is run again for as long as `isRepeated` says, and only its last run is watched.
  Result<double> step(const Program &program, int64_t rank, Device &device, int64_t index,
                      int64_t number, const std::function<Result<bool>()> &isRepeated = {}) const;
  /// Finishes the profiles, and prints what they lack. If `outcome` is an error, that is returned
  /// whatever else goes wrong.
  Status finish(const Status &outcome) const;
  bool watches() const { return profiler || !statistics.file.empty(); }

private:
  std::shared_ptr<Profiler> profiler;
  StatisticsRequest statistics;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_MONITOR_H
