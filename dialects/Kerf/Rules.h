// Parts that several ops' sharding rules, factorings and folders are made of.

#ifndef KERF_DIALECTS_KERF_RULES_H
#define KERF_DIALECTS_KERF_RULES_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// The dimensions that `dims` of `tensor` become.
SmallVector<int64_t> splitDims(const ShardingRule &rule, unsigned tensor, ArrayRef<unsigned> parts,
                               ArrayRef<int64_t> dims);

/// The rule of an op whose spec names its first `numOperands` operands, and its result.
ShardingRule ruleFromSpec(Operation *op, StringRef spec, unsigned numOperands);

/// For an op that moves elements along `dim`: no two tensors share that dimension.
ShardingRule unrelatedAlong(Operation *op, int64_t dim);

/// Makes the indices, which follow operand 0, count from this rank's first row of `table`.
void shiftIndices(OpBuilder &builder, Operation *op, const ShardingRule &rule,
                  ArrayRef<unsigned> table, FactorOffsets offsetOf);

/// The only operand of an op that cannot change a tensor without changing its type.
OpFoldResult foldUnchangedType(Operation *op);

} // namespace kerf

#endif // KERF_DIALECTS_KERF_RULES_H
