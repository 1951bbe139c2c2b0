#ifndef KERF_PASSES_RESHARD_COLLECTIVES_SCATTERSUMS_H
#define KERF_PASSES_RESHARD_COLLECTIVES_SCATTERSUMS_H

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

/// Where a constraint asks for a whole sum, and each rank then reads only its slice of it, sends
/// only that slice. JAX gives a gradient its value's constraint, so this is common in its steps.
///
///   slice(constraint(all_reduce %p))   =>   reduce_scatter %p
void scatterSlicedSums(func::FuncOp model, const LayoutTable &layouts);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_COLLECTIVES_SCATTERSUMS_H
