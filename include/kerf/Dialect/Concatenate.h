// Concatenations that fit a kernel.

#ifndef KERF_DIALECT_CONCATENATE_H
#define KERF_DIALECT_CONCATENATE_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// Keeps a kernel's arguments well within CUDA's limit.
constexpr size_t maxConcatInputs = 32;

/// A concatenation of any number of parts, in ops that each fit a kernel.
Value concatInGroups(TensorBuilder &b, SmallVector<Value> parts, int64_t dim);

} // namespace kerf

#endif // KERF_DIALECT_CONCATENATE_H
