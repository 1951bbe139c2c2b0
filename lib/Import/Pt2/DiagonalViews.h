// Views of diagonals, which an einsum that sums nothing is made of too.

#ifndef KERF_LIB_IMPORT_PT2_DIAGONALVIEWS_H
#define KERF_LIB_IMPORT_PT2_DIAGONALVIEWS_H

#include "Variable.h"

namespace kerf::pt2 {

/// The diagonal replaces both dimensions, and comes last.
View diagonalView(int64_t rowDim, int64_t columnDim, int64_t offset);

/// The views, each of the one before, that PyTorch's einsum of one operand is. There are none if it
/// sums over a dimension. The equation must be valid for the two ranks.
SmallVector<View> einsumViews(StringRef equation, int64_t operandRank, int64_t resultRank);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_DIAGONALVIEWS_H
