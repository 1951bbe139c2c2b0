// The results of a step that are no gradients: its scalars, and the buffers that it updates.

#ifndef KERF_PASSES_RESHARD_TRAIN_STEPRESULTS_H
#define KERF_PASSES_RESHARD_TRAIN_STEPRESULTS_H

#include "kerf/Passes/Optimizer.h"

namespace kerf {

/// Every rank reports the loss and the model's other scalars, and stops if the loss is not finite.
LogicalResult shareScalars(func::FuncOp model);

/// A stage's copy of a buffer that the model updates, and its next value on that stage.
using BufferUpdate = std::pair<NamedTensor, Value>;

/// Removes the outputs that are named for buffers. A checkpoint then holds those buffers.
FailureOr<SmallVector<BufferUpdate>> takeUpdates(func::FuncOp model);

void updateBuffers(UpdateBuilder &u, ArrayRef<BufferUpdate> updates);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_TRAIN_STEPRESULTS_H
