// What a model's layers compute, in terms that no size of its inputs changes.
//
// Only activations are looked at: the values that depend on both a weight and an input. Masks and
// positions are left out that way, and exporters spell those differently at each size.

#ifndef KERF_LIB_EMBED_LAYERTRAITS_H
#define KERF_LIB_EMBED_LAYERTRAITS_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Runtime/Train/Recipe.h"

namespace kerf::embed {

struct LayerTraits {
  /// What every format and every version of kerf must spell alike, since checkpoints store it.
  rt::NamedTexts portable;
  /// For each weight, the nonlinear functions that follow it before the next matmul with a weight,
  /// and the size of the heads that its features are split into. It depends on the importer.
  std::string outline;
};

LayerTraits findLayerTraits(func::FuncOp model);

} // namespace kerf::embed

#endif // KERF_LIB_EMBED_LAYERTRAITS_H
