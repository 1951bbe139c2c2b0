// Gives an op fixed sizes, once its operands have them.

#ifndef KERF_PASSES_FOREIGN_FLOW_FIXEDSIZES_H
#define KERF_PASSES_FOREIGN_FLOW_FIXEDSIZES_H

#include "FlowBuilder.h"
#include "KnownValues.h"

#include "kerf/Support/Result.h"

namespace kerf::foreign {

bool hasOpenSizes(Type type);

/// Whether `op` reads, takes or asserts a size at run time.
bool takesSizes(Operation *op);

/// Each gives what stands for the results of `op`, which the builder is just after. That is its own
/// results, retyped, or else other values, and then the caller erases it. The op's regions are
/// filled in later.
Result<SmallVector<Value>> fixStableHloSizes(Operation *op, FlowBuilder &builder,
                                             const KnownValues &known);
Result<SmallVector<Value>> fixUpstreamSizes(Operation *op, const KnownValues &known);

/// The shape of a result of a StableHLO op that takes no sizes as operands.
Result<Sizes> inferShape(Operation *op, unsigned result);

/// The type of `result` with `shape`, if that agrees with the sizes that it has.
Result<Type> withShape(Value result, ArrayRef<int64_t> shape);

/// The error for an op whose sizes the inputs' sizes do not decide.
Error sizesDependOnData(Operation *op);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_FIXEDSIZES_H
