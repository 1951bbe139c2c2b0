// Dropout as plain ops, which keep the same elements as `DropoutHash`.

#ifndef KERF_DIALECT_DROPOUT_H
#define KERF_DIALECT_DROPOUT_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The hash's state for each element of `shape`. `key` is a scalar. With a `rowLength`, each
/// element stands for the first of a row of that many.
Value dropoutStates(TensorBuilder &b, Value key, uint64_t stream, ArrayRef<int64_t> shape,
                    int64_t rowLength = 1);

/// The states along each row, from that of its first element, which `rowStates` repeats.
Value statesAlongRows(TensorBuilder &b, Value rowStates);

/// `input`, with the elements zeroed whose states say so, and the rest scaled.
Value dropByStates(TensorBuilder &b, Value input, Value states, double rate);

/// An f32 between 0 and 1 for each of the `counters`, which is as good as random.
Value uniformAt(TensorBuilder &b, Value key, Value counters);

} // namespace kerf

#endif // KERF_DIALECT_DROPOUT_H
