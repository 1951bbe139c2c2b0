// JAX prints with a newer MLIR than kerf is built on.

#ifndef KERF_PASSES_NEWERTEXT_H
#define KERF_PASSES_NEWERTEXT_H

#include "llvm/Support/MemoryBuffer.h"

namespace kerf {

/// Rewrites what this MLIR's parser would refuse, and keeps every line and column. That is a large
/// constant of booleans, which MLIR 23 prints with a byte for each, and MLIR 22 with a bit.
std::unique_ptr<llvm::MemoryBuffer> adaptNewerText(std::unique_ptr<llvm::MemoryBuffer> text);

} // namespace kerf

#endif // KERF_PASSES_NEWERTEXT_H
