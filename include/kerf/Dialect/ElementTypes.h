// The element types that kerf computes with, and the runtime's name for each.

#ifndef KERF_DIALECT_ELEMENTTYPES_H
#define KERF_DIALECT_ELEMENTTYPES_H

#include "kerf/Formats/DType.h"
#include "kerf/Support/MLIR.h"
#include "kerf/Support/Result.h"

#include "mlir/IR/Value.h"

namespace kerf {

/// An error for any type but those of `Kerf_Element` in ODS, such as f8E4M3FN, tf32 or i4.
Result<rt::DType> toDType(Type element);
inline bool isElementType(Type type) { return type && toDType(type).ok(); }

/// Of a model's tensor or of an exec buffer, whose verifier has refused other element types.
rt::DType dtypeOf(Value value);

/// A float that is only stored in 16 bits, and computed with in f32.
inline bool isHalf(Type element) { return element.isF16() || element.isBF16(); }

} // namespace kerf

#endif // KERF_DIALECT_ELEMENTTYPES_H
