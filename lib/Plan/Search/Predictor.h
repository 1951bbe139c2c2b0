// The cost of plans for a deep model, from compiles of two copies with a few of its layers.

#ifndef KERF_PLAN_SEARCH_PREDICTOR_H
#define KERF_PLAN_SEARCH_PREDICTOR_H

#include "Search/LayerKinds.h"
#include "Search/Workers.h"

#include "kerf/Plan/Search.h"

namespace kerf {

class Predictor {
public:
  /// With fewer layers, the two copies together are no quicker to compile than the model.
  static constexpr int64_t leastLayers = 8;

  Predictor(const Layers &layers, const SearchRequest &request);

  /// Plans that differ only in what can be scaled share their compiles.
  std::vector<Result<PlanCost>> predict(ArrayRef<CompileOptions> plans);

  /// `figure` of the exec program, for a plan without a pipeline.
  Result<double> predictFigure(const CompileOptions &plan,
                               function_ref<double(ModuleOp)> figure) const;

  /// That the quickest prediction compiles.
  int64_t numOps() const;

private:
  struct Copy {
    Copy(const Layers &all, int64_t layers)
        : layers(layers), module(all.keepFirst(layers)), model(*module) {}

    int64_t layers;
    OwningOpRef<ModuleOp> module;
    PortableModel model;
  };
  struct Samples {
    Status status;
    std::vector<SamplePair> ofKinds;
  };

  std::array<const Copy *, 2> copiesFor(const CompileOptions &plan) const;
  Samples sample(CompileOptions plan) const;
  Result<PlanCost> scale(const CompileOptions &plan, const Samples &samples) const;

  const Layers &layers;
  const SearchRequest &request;
  LayerKinds kinds;
  std::map<int64_t, Copy> copies;         ///< By their layers.
  std::map<std::string, Samples> sampled; ///< By the flags that they were compiled with.
  std::map<int64_t, Result<std::vector<double>>> stageEnds; ///< By the number of stages.
};

} // namespace kerf

#endif // KERF_PLAN_SEARCH_PREDICTOR_H
