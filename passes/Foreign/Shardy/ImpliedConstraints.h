// In JAX's explicit mode every op is followed by a constraint, and nearly all only repeat what the
// op's operands imply. Each would keep kerf from seeing a norm or an attention around it.

#ifndef KERF_PASSES_FOREIGN_SHARDY_IMPLIEDCONSTRAINTS_H
#define KERF_PASSES_FOREIGN_SHARDY_IMPLIEDCONSTRAINTS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf::foreign {

/// Drops the constraints whose values propagation gives the same layouts without them.
void dropImpliedConstraints(func::FuncOp model);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_IMPLIEDCONSTRAINTS_H
