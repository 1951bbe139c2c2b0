// Hides the dispatch and the combine of routed experts behind other work.

#ifndef KERF_PASSES_LOWER_LEGALIZE_OVERLAPEXPERTS_H
#define KERF_PASSES_LOWER_LEGALIZE_OVERLAPEXPERTS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

void overlapExperts(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_LEGALIZE_OVERLAPEXPERTS_H
