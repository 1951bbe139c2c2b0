#include "Search/Predictor.h"

#include "kerf/Layout/AxisRoles.h"

namespace kerf {

/// The layers of the two copies. A rank that gathers weights ahead of their use holds those of more
/// layers the more it has, up to three, and that growth must not be taken for each layer's.
using Depths = std::array<int64_t, 2>;
constexpr Depths unstaged{3, 5}, staged{2, 4}, stagedAndGathering{6, 8};
static_assert(stagedAndGathering[1] <= Predictor::leastLayers);

Predictor::Predictor(const Layers &layers, const SearchRequest &request)
    : layers(layers), request(request), kinds(layers, request.options) {
  for (Depths depths : {unstaged, staged, stagedAndGathering})
    for (int64_t depth : depths)
      copies.try_emplace(depth, layers, depth);
}

int64_t Predictor::numOps() const {
  return copies.at(staged[0]).model.numOps() + copies.at(staged[1]).model.numOps();
}

static int64_t pipelineRanks(const CompileOptions &plan) {
  return sizeOf(plan.mesh, &RoleInfo::splitsLayers);
}

static int64_t stagesPerRank(const CompileOptions &plan) {
  return std::max<int64_t>(plan.stagesPerRank, 1);
}

/// A pipeline becomes one of two ranks, with a stage each. The other axes stay, and so do the
/// microbatches, so each rank has the shapes that it would have.
static CompileOptions shorten(const CompileOptions &plan) {
  if (pipelineRanks(plan) == 1)
    return plan;
  CompileOptions shortened = plan;
  shortened.mesh = {};
  for (auto [index, name] : llvm::enumerate(plan.mesh.names()))
    (void)shortened.mesh.addAxis(name,
                                 roleNamed(name)->splitsLayers ? 2 : plan.mesh.axis(index).size);
  shortened.stagesPerRank = 0;
  // With one stage a rank, it is 1F1B.
  if (plan.schedule == "interleaved")
    shortened.schedule = "1f1b";
  return shortened;
}

std::array<const Predictor::Copy *, 2> Predictor::copiesFor(const CompileOptions &plan) const {
  Depths depths = unstaged;
  if (pipelineRanks(plan) > 1)
    depths = plan.reshardAfterForward == ReshardAfterForward::Always ? stagedAndGathering : staged;
  return {&copies.at(depths[0]), &copies.at(depths[1])};
}

Predictor::Samples Predictor::sample(CompileOptions plan) const {
  Samples samples;
  const int64_t ranks = pipelineRanks(plan);
  for (size_t kind : llvm::seq(kinds.size()))
    for (auto [copy, sample] : llvm::zip_equal(copiesFor(plan), samples.ofKinds.emplace_back())) {
      if (ranks > 1)
        plan.splitPoints = {layers.splitPointAt(copy->layers / ranks)};
      auto read = [&](ModuleOp program, const Report &report) {
        sample = Sample(program, report, double(copy->layers) / ranks);
      };
      samples.status =
          copy->model.compile(kinds.forCopy(plan, kind, copy->layers), request.cluster, read)
              .status;
      if (!samples.status.ok())
        return samples;
    }
  return samples;
}

Result<PlanCost> Predictor::scale(const CompileOptions &plan, const Samples &samples) const {
  KERF_TRY(samples.status);
  if (pipelineRanks(plan) == 1)
    return scaleToLayers(samples.ofKinds, kinds.countBetween(0, layers.count()));
  KERF_LET(schedule, Schedule::named(plan.schedule, pipelineRanks(plan), stagesPerRank(plan),
                                     plan.microbatches));
  KERF_LET(ends, stageEnds.at(schedule.numStages()));
  std::vector<LayerCounts> ofStages;
  ofStages.reserve(ends.size());
  for (double begin = 0; double end : ends)
    ofStages.push_back(kinds.countBetween(std::exchange(begin, end), end));
  return scaleToPipeline(samples.ofKinds, plan.train ? schedule : schedule.withoutBackward(),
                         ofStages);
}

std::vector<Result<PlanCost>> Predictor::predict(ArrayRef<CompileOptions> plans) {
  std::vector<std::pair<CompileOptions, Samples *>> missing;
  std::vector<const Samples *> samples;
  for (const CompileOptions &plan : plans) {
    const CompileOptions shortened = shorten(plan);
    auto [entry, isNew] = sampled.try_emplace(formatFlags(shortened));
    if (isNew)
      missing.emplace_back(shortened, &entry->second);
    samples.push_back(&entry->second);
    if (const int64_t stages = pipelineRanks(plan) * stagesPerRank(plan);
        stages > 1 && !stageEnds.contains(stages))
      stageEnds.emplace(stages, layers.findStageEnds(stages));
  }
  runJobs(missing.size(), request.threads, copies.rbegin()->second.model,
          [&](size_t index) { *missing[index].second = sample(missing[index].first); });

  // To play a long schedule takes as long as a small compile.
  std::vector<Result<PlanCost>> costs(plans.size(), PlanCost());
  runJobs(plans.size(), request.threads, copies.rbegin()->second.model,
          [&](size_t index) { costs[index] = scale(plans[index], *samples[index]); });
  return costs;
}

Result<double> Predictor::predictFigure(const CompileOptions &plan,
                                        function_ref<double(ModuleOp)> figure) const {
  const LayerCounts counts = kinds.countBetween(0, layers.count());
  const double beyond = double(layers.count() - unstaged[0]) / (unstaged[1] - unstaged[0]);
  double mean = 0;
  for (size_t kind : llvm::seq(kinds.size())) {
    double found[2] = {};
    for (auto [copy, own] : llvm::zip_equal(copiesFor(plan), found)) {
      auto read = [&](ModuleOp program, const Report &) { own = figure(program); };
      KERF_TRY(copy->model.compile(kinds.forCopy(plan, kind, copy->layers), request.cluster, read)
                   .status);
    }
    mean += counts[kind] / counts.sum() * std::lerp(found[0], found[1], beyond);
  }
  return mean;
}

} // namespace kerf
