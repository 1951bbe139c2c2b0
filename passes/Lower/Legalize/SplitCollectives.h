// Splits a collective and the matmuls beside it, so that each piece travels while another
// is multiplied.

#ifndef KERF_PASSES_LOWER_LEGALIZE_SPLITCOLLECTIVES_H
#define KERF_PASSES_LOWER_LEGALIZE_SPLITCOLLECTIVES_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// Does so for the collectives of a per-rank function that have `dist.pieces`.
void splitMarkedCollectives(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_LEGALIZE_SPLITCOLLECTIVES_H
