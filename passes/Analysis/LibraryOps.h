// The ops that a library runs.

#ifndef KERF_PASSES_ANALYSIS_LIBRARYOPS_H
#define KERF_PASSES_ANALYSIS_LIBRARYOPS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// The one einsum that is left after kerf-legalize.
constexpr StringLiteral matmulSpec = "bmk,bkn->bmn";

/// And the one scatter-add.
constexpr StringLiteral scatterSpec = "bid,bi->bvd";

/// Whether the targets' own attention takes these types and sizes.
bool fitsLibrary(AttentionOp op);

/// Whether `op` is a matrix product, a scatter-add, attention, its gradient, a collective or a
/// message: it works on memory, and never fuses.
bool isLibraryCall(Operation *op);

/// Whether a library call writes the result of `op`, which then needs no kernel.
bool isInPlace(Operation *op);
void markInPlace(Operation *op);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_LIBRARYOPS_H
