// Finds the layers that a model repeats, and cuts it down to a few of them.

#ifndef KERF_PLAN_SEARCH_LAYERS_H
#define KERF_PLAN_SEARCH_LAYERS_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// The longest run of equal layers in a pre-processed model. A layer is a block, or a few blocks
/// that take turns. No name is read, so it does not matter where the model came from.
class Layers {
public:
  explicit Layers(func::FuncOp model);

  /// 0 if nothing repeats.
  int64_t count() const { return numLayers; }

  /// A copy of the module with only the first `kept` layers, and only the weights that it reads.
  OwningOpRef<ModuleOp> keepFirst(int64_t kept) const;

  /// The split point in front of this layer. It holds in each copy that has the layer.
  std::string splitPointAt(int64_t layer) const;

  /// How many layers lie before the end of each of so many balanced stages. A stage may end inside
  /// a layer.
  Result<std::vector<double>> findStageEnds(int64_t stages) const;

  /// The names of one thing. A tied weight has several.
  using Aliases = std::vector<std::string>;
  /// What an option's pattern can match, in the order of first use, which equal layers share.
  struct Names {
    std::vector<Aliases> weights, modules;
  };
  Names namesIn(int64_t layer) const;
  /// Of what comes before and after the layers.
  Names namesOutside() const;

private:
  Names namesOf(ArrayRef<Operation *> ops) const;

  func::FuncOp model;
  SmallVector<Operation *> work;
  DenseSet<Operation *> isWork{llvm::from_range, work};
  /// The layers begin at `first` in `work`.
  int64_t first = 0, opsInLayer = 1, numLayers = 0;
};

} // namespace kerf

#endif // KERF_PLAN_SEARCH_LAYERS_H
