// Weights that hold many layers along one dimension, as those of a scan do.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_STACKEDWEIGHTS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_STACKEDWEIGHTS_H

#include "WeightReads.h"

namespace kerf {

/// Has each layer of a stack read its own slice of the parameter, and has whatever reads the stack
/// whole read a concatenation of those. Says whether there was a stack.
///
///   slice (cast %w) from 2   =>   cast (slice %w from 2)
bool sliceStacks(func::FuncOp model);

/// Whether the layout of `parameter` splits `dim`, which must then stay in one piece.
bool isSplitAlong(NamedTensor parameter, int64_t dim);

/// For each read of a stack's layer, the layer's index. Other reads have none, and neither have
/// those of slices that work side by side, as experts do.
std::vector<std::optional<int64_t>> findStackedLayers(const WeightReads &model);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_STACKEDWEIGHTS_H
