// Chooses, tensor by tensor, which of those that the backward pass reads are not kept for it.

#ifndef KERF_PASSES_RESHARD_TRAIN_SHEDDING_H
#define KERF_PASSES_RESHARD_TRAIN_SHEDDING_H

#include "Blocks.h"

namespace kerf {

/// A value that the gradient of an op in `block` reads.
struct BackwardRead {
  Value value;
  int64_t block;
};

/// Adds ops to `copied`, which are computed again, until `share` of the bytes that could be shed
/// have been. The tensors that take least time for each byte go first. Only ops that `mayCopy` are
/// added.
void shedTensors(func::FuncOp model, const Blocks &blocks, ArrayRef<BackwardRead> reads,
                 double share, function_ref<bool(Operation *)> mayCopy,
                 DenseSet<Operation *> &copied);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_TRAIN_SHEDDING_H
