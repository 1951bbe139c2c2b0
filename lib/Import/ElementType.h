// The IR's type for the elements of a stored tensor.

#ifndef KERF_LIB_IMPORT_ELEMENTTYPE_H
#define KERF_LIB_IMPORT_ELEMENTTYPE_H

#include "kerf/Formats/DType.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/Builders.h"

namespace kerf {

/// The IR has no unsigned types, so a U8 is an i16.
inline Type toElementType(rt::DType dtype, MLIRContext &context) {
  Builder types(&context);
  switch (dtype) {
  case rt::DType::Bool:
    return types.getI1Type();
  case rt::DType::U8:
    return types.getI16Type();
  case rt::DType::U16:
    return types.getI32Type();
  case rt::DType::U32:
    return types.getI64Type();
  case rt::DType::F16:
    return types.getF16Type();
  case rt::DType::BF16:
    return types.getBF16Type();
  case rt::DType::F32:
    return types.getF32Type();
  case rt::DType::F64:
    return types.getF64Type();
  default:
    return types.getIntegerType(8 * rt::byteWidth(dtype));
  }
}

} // namespace kerf

#endif // KERF_LIB_IMPORT_ELEMENTTYPE_H
