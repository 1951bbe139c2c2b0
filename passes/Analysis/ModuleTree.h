// The modules of a model that read weights, and which of them are its layers.

#ifndef KERF_PASSES_ANALYSIS_MODULETREE_H
#define KERF_PASSES_ANALYSIS_MODULETREE_H

#include "kerf/Dialect/Kerf.h"

#include <map>

namespace kerf {

/// A layer is a module that is one of a kind: numbered, or with the same weights as a sibling,
/// whatever container holds it.
class ModuleTree {
public:
  /// The module at `path` reads `weight`. The path must outlive the tree.
  struct Read {
    StringRef path;
    Value weight;
  };
  explicit ModuleTree(ArrayRef<Read> reads);

  /// The outermost layer that `path` is in, if any.
  std::optional<StringRef> layerAround(StringRef path) const;
  /// That layer, or else the module itself if it reads weights.
  std::optional<StringRef> blockAround(StringRef path) const;

private:
  struct Module {
    std::map<StringRef, Module> children;
    llvm::hash_code structure = 0;
    int64_t bytes = 0;
    bool readsWeights = false, holdsLayers = false, isLayer = false;

    void add(StringRef path, Value weight);
    void findLayers(int64_t allBytes);
  };

  /// Walks down `path` as far as a layer. The module is null if it is not in the tree.
  std::pair<const Module *, StringRef> descend(StringRef path) const;

  Module root;
};

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_MODULETREE_H
