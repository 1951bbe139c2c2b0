// Brings the tensors that a program's bindings ask for to a rank.

#ifndef KERF_RUNTIME_SOURCES_H
#define KERF_RUNTIME_SOURCES_H

#include "kerf/Formats/ModelWeights.h"
#include "kerf/Runtime/Device.h"

namespace kerf::rt {

/// Gives `rank` its share of `tensor`, which fits, if it holds the buffer at all.
Status loadShard(const Binding &binding, int64_t rank, const StoredTensor &tensor, Device &device);

/// The literals and the rank's number.
Status loadConstants(const Program &program, int64_t rank, Device &device);

} // namespace kerf::rt

#endif // KERF_RUNTIME_SOURCES_H
