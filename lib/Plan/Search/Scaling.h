// Predicts a model's figures from compiles of the same model with fewer layers. The predictions
// only decide which plans are compiled whole: no figure of a report comes from them.

#ifndef KERF_PLAN_SEARCH_SCALING_H
#define KERF_PLAN_SEARCH_SCALING_H

#include "kerf/Plan/Report.h"

#include <array>
#include <map>
#include <valarray>

namespace kerf {

/// What a search compares plans by. Each is that of the rank where it is largest.
struct PlanCost {
  double seconds = 0, bytes = 0, sent = 0;

  static PlanCost of(const Report &report);
  /// This, changed in each figure as `from` changed to `to`.
  PlanCost changedLike(const PlanCost &from, const PlanCost &to) const;
};

/// What is read off one compile of a model that is cut down to `layers` on each rank. A pipeline is
/// cut down to its first and its last stage.
struct Sample {
  /// One run of a task.
  struct Run {
    double seconds = 0;
    double kept = 0, freed = 0; ///< Bytes that a microbatch holds from its start, or to its end.
  };
  struct Rank {
    double sent = 0;     ///< In collectives.
    double handedOn = 0; ///< To the other stage.
    double overhead = 0; ///< Memory that does not grow with the layers.
    /// The memory at each of a few moments that may be the peak of a deeper model. What a pipeline
    /// keeps for its microbatches is not in it.
    std::vector<double> peaks;
    std::map<Phase, Run> runs;
  };

  Sample() = default;
  Sample(ModuleOp program, const Report &report, double layers);

  double layers = 0;
  double unscheduledSeconds = 0; ///< All of the step that is not a pipeline's tasks and messages.
  double latency = 0;            ///< Of a pipeline's message.
  std::vector<Rank> ranks;
};

/// Of a smaller and a larger copy, whose layers are all of one kind.
using SamplePair = std::array<Sample, 2>;
/// How many layers there are of each kind.
using LayerCounts = std::valarray<double>;

/// For a plan without a pipeline.
PlanCost scaleToLayers(ArrayRef<SamplePair> ofKinds, const LayerCounts &layers);

/// For a pipeline with `layers[i]` in stage i.
PlanCost scaleToPipeline(ArrayRef<SamplePair> ofKinds, const Schedule &schedule,
                         ArrayRef<LayerCounts> layers);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_SCALING_H
