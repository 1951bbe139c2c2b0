// When launches may belong to one batch.

#ifndef KERF_DIALECT_BATCHES_H
#define KERF_DIALECT_BATCHES_H

#include "kerf/Dialect/Exec.h"

namespace kerf::exec {

/// Whether `op` only names memory, and so may stand between the launches of a batch.
inline bool isDeclaration(Operation *op) { return isa<BufferOp, ViewOp, AdjoinOp>(op); }

/// The buffers that `value` is, views or joins.
SmallVector<BufferOp, 1> buffersBehind(Value value);

/// Whether two outputs of launches, which are one buffer, provably share no element.
bool storeApart(OpOperand &first, OpOperand &second, SymbolTableCollection &symbols);

/// Each launch that is `alongside` must follow another, and be independent of the rest of its
/// batch.
LogicalResult verifyBatches(ProgramOp program);

} // namespace kerf::exec

#endif // KERF_DIALECT_BATCHES_H
