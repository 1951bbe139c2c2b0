// The checks that the passes after them run first, so that no pipeline can leave them out.

#ifndef KERF_PASSES_ANALYSIS_VERIFIERS_H
#define KERF_PASSES_ANALYSIS_VERIFIERS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// For a resharded function; see kerf-verify-layouts.
LogicalResult verifyLayouts(func::FuncOp model);

/// For a per-rank function; see kerf-verify-padding.
LogicalResult verifyPadding(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_VERIFIERS_H
