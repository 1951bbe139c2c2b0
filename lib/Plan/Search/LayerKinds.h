// Options such as --freeze name some of a model's layers, which then cost more or less than the
// others. A copy with a few layers lacks most of those names, so it gets patterns of its own.

#ifndef KERF_PLAN_SEARCH_LAYERKINDS_H
#define KERF_PLAN_SEARCH_LAYERKINDS_H

#include "Search/Layers.h"
#include "Search/Scaling.h"

#include "kerf/Passes/CompileOptions.h"

namespace kerf {

/// Groups the layers that the options' patterns treat alike. The commonest kind is the first.
class LayerKinds {
public:
  LayerKinds(const Layers &layers, const CompileOptions &options);

  size_t size() const { return kinds.size(); }

  /// Of the layers from `begin` to `end`, either of which may be inside a layer.
  LayerCounts countBetween(double begin, double end) const;

  /// `plan` for a copy with the first `kept` layers, in which each is of this kind.
  CompileOptions forCopy(CompileOptions plan, size_t kind, int64_t kept) const;

private:
  /// The bits are in the order of `Layers::Names`.
  struct Kind {
    BitVector frozen, watched;
    bool onlyPassesGradient = false; ///< It is all frozen, but an earlier layer is trained.

    bool operator==(const Kind &) const = default;
    size_t distanceTo(const Kind &other) const;
  };

  void keepCommonest(ArrayRef<Kind> ofEachLayer);
  std::string freezeFor(const Kind &kind, int64_t kept) const;

  std::vector<Layers::Names> names; ///< Of each layer.
  Layers::Names outside;
  Kind ofOutside;
  /// A pattern that matches nothing is left as it is, for the compiler to refuse.
  bool freezes = false, watches = false, sparesDecay = false;
  std::vector<Kind> kinds;
  std::vector<size_t> kindOfLayer;
};

} // namespace kerf

#endif // KERF_PLAN_SEARCH_LAYERKINDS_H
