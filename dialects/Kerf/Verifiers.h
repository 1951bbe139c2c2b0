// Checks that several ops' verifiers make. Each emits its error on the op.

#ifndef KERF_DIALECTS_KERF_VERIFIERS_H
#define KERF_DIALECTS_KERF_VERIFIERS_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

SmallVector<Type> operandAndResultTypes(Operation *op);

LogicalResult verifyDim(Operation *op, int64_t dim, int64_t rank);

LogicalResult verifyAscendingDims(Operation *op, ArrayRef<int64_t> dims, int64_t rank);

LogicalResult verifyResult(Operation *op, ArrayRef<int64_t> shape, Type element);

/// Whether `inputs` have the element type of the op's first result.
LogicalResult verifySameElements(Operation *op, ValueRange inputs);

LogicalResult verifyNumeric(Operation *op, Value value);

LogicalResult verifyRate(Operation *op, const APFloat &rate);

/// `subscripts` names the table, the indices and the elements that those pick.
LogicalResult verifyLookup(Operation *op, const Subscripts &subscripts, StringRef picked);

} // namespace kerf

#endif // KERF_DIALECTS_KERF_VERIFIERS_H
