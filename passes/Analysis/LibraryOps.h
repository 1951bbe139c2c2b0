// The ops that a library runs.

#ifndef KERF_PASSES_ANALYSIS_LIBRARYOPS_H
#define KERF_PASSES_ANALYSIS_LIBRARYOPS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// Whether `op` is a call of a target's routine, a collective or a message: it works on memory, and
/// never fuses.
bool isLibraryCall(Operation *op);

/// Whether a library call writes the result of `op`, which then needs no kernel.
bool isInPlace(Operation *op);
void markInPlace(Operation *op);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_LIBRARYOPS_H
