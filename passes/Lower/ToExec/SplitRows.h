// Splits a reduction of a few long rows into two kernels, so that many threads share each row.

#ifndef KERF_PASSES_LOWER_TOEXEC_SPLITROWS_H
#define KERF_PASSES_LOWER_TOEXEC_SPLITROWS_H

#include "kerf/Dialect/Exec.h"

namespace kerf {

/// A bias's gradient over 16,384 tokens has the space [768, 16384]. It becomes partial sums over
/// [64, 768, 256], which also do the rest of the work at each point, and totals over [768, 64].
///
/// Both kernels have the original's arguments, used or not, and then one for each reduction.
struct SplitKernel {
  OwningOpRef<exec::KernelOp> pieces, totals;
};

/// Nothing if the kernel has rows enough, or if some point needs the result for its row.
std::optional<SplitKernel> splitRows(exec::KernelOp kernel);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_SPLITROWS_H
