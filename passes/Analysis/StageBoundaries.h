// Where one stage ends and the next begins.

#ifndef KERF_PASSES_ANALYSIS_STAGEBOUNDARIES_H
#define KERF_PASSES_ANALYSIS_STAGEBOUNDARIES_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// The ops whose results are activations, in order: they depend on an input, and on a weight or on
/// a product. Only these belong to one stage. Masks, positions and whatever comes from weights
/// alone are computed by each stage that needs them, and never sent.
SmallVector<Operation *> findStageWork(func::FuncOp model);

/// For each stage but the first, the place in `work` where it begins. A point is the path of a
/// module, which may go on with "#2" for its second call, and "+3" for so many ops after its first.
Result<SmallVector<size_t>> findSplitPoints(ArrayRef<Operation *> work,
                                            ArrayRef<std::string> points);

/// The same, so that the costliest stage is as cheap as it can be.
Result<SmallVector<size_t>> balanceStages(func::FuncOp model, ArrayRef<Operation *> work,
                                          int64_t stages);

/// A point that `findSplitPoints` takes for this place in `work`.
std::string nameSplitPoint(ArrayRef<Operation *> work, size_t place);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_STAGEBOUNDARIES_H
