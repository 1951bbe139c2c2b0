// What --recompute auto sheds. Only a whole compile knows the arena, so several are tried.

#ifndef KERF_PLAN_RECOMPUTEBUDGET_H
#define KERF_PLAN_RECOMPUTEBUDGET_H

#include "kerf/Plan/Report.h"

namespace kerf {

/// The `recomputedShare` of the fastest plan that was found to need at most `limit` bytes, or 1 if
/// there is none. `planWith` compiles with a share.
Result<double> findRecomputedShare(int64_t limit, function_ref<Result<Report>(double)> planWith);

} // namespace kerf

#endif // KERF_PLAN_RECOMPUTEBUDGET_H
