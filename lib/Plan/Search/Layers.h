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

  /// How many layers each of so many balanced stages has. A stage may end inside a layer.
  Result<std::vector<double>> shareOut(int64_t stages) const;

private:
  func::FuncOp model;
  SmallVector<Operation *> work;
  /// The layers begin at `first` in `work`.
  int64_t first = 0, opsInLayer = 1, numLayers = 0;
};

} // namespace kerf

#endif // KERF_PLAN_SEARCH_LAYERS_H
