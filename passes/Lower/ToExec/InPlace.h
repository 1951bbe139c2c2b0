// Ops that get no kernel, because their operands are written straight into their results.
//
//   concat       Each part's producer stores into its slice. Whole parameters lie end to end.
//   add          The matmul that is its first operand adds the second. Or both operands are
//                matmuls or sums of them, and each matmul adds itself to those before it.
//   accumulate   The matmul that it sums adds itself to the sum so far.
//   reduce       Attention's gradient sums over the queries that share a key.

#ifndef KERF_PASSES_LOWER_TOEXEC_INPLACE_H
#define KERF_PASSES_LOWER_TOEXEC_INPLACE_H

#include "LibraryOps.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Strides.h"

namespace kerf {

/// What `value` is a reshape of. With `onlyUse`, nothing on the way has another use, or it is null.
Value beforeReshapes(Value value, bool onlyUse = false);

/// The matmul that `sum` is the only use of, and which could add to it directly.
EinsumOp matmulSummedBy(dist::AccumulateOp sum);

/// Whether `parts` are whole parameters, which can lie end to end as their concatenation does.
bool canAdjoin(ValueRange parts, int64_t dim);

/// Whether the op that computes `value` can write it with any strides.
bool takesAnyStrides(Value value);

struct Homes {
  /// The values that lie in another's buffer.
  DenseMap<Value, View> ofParts;
  /// The concatenations that are their parameters' own bytes.
  SmallVector<ConcatOp> adjoined;
};

/// Inserts a copy for each part that cannot be written in place, and takes the mark off an op that
/// does not have the form for it.
Homes placeOperands(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_INPLACE_H
