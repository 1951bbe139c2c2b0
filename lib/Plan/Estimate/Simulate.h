// Plays the exec programs of a module on a cluster: kernels one after another, and each collective
// on its group's stream beside them, until it is awaited.

#ifndef KERF_PLAN_ESTIMATE_SIMULATE_H
#define KERF_PLAN_ESTIMATE_SIMULATE_H

#include "Estimate/Costs.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Plan/Report.h"

namespace kerf {

/// One rank of `pp`, or any rank if there is no pipeline.
struct RankTimes {
  struct Traffic {
    double seconds = 0, exposedSeconds = 0;
  };
  struct Work {
    double bytes = 0, seconds = 0;
  };

  TimeReport time;
  /// When each op of the program's body ends. In the loop, that is in the first round.
  std::vector<double> ends;
  /// For one run of a collective, or of an exchange's send with this index.
  DenseMap<std::pair<Operation *, size_t>, Traffic> traffic;
  DenseMap<Operation *, Work> kernels; ///< Only if they were asked for.
};

struct Simulation {
  std::vector<RankTimes> ranks;
  Timeline timeline; ///< Its length is the step's. Only a pipeline has actions.
};

/// Fails if the ranks of a pipeline deadlock, or if an op has no cost model.
Result<Simulation> simulate(ModuleOp module, const Costs &costs, bool keepsKernels = false);

/// The input's bytes that one member sends in the ring model.
double bytesSent(exec::CollectiveOp op, int64_t members);

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_SIMULATE_H
