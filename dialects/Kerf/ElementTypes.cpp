#include "kerf/Dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf {

Result<rt::DType> toDType(Type element) {
  using enum rt::DType;
  if (isHalf(element))
    return element.isBF16() ? BF16 : F16;
  if (element.isF32())
    return F32;
  if (element.isF64())
    return F64;
  for (auto [bits, dtype] : {std::pair(1, Bool), {8, I8}, {16, I16}, {32, I32}, {64, I64}})
    if (element.isSignlessInteger(bits))
      return dtype;
  return Error{llvm::formatv("kerf cannot compute with the type '{0}'", element),
               "the element types are i1, i8, i16, i32, i64, f16, bf16, f32 and f64"};
}

rt::DType dtypeOf(Value value) {
  Result<rt::DType> dtype = toDType(getElementTypeOrSelf(value));
  if (!dtype.ok())
    llvm::report_fatal_error("the IR has not been verified: " + Twine(dtype.error().message));
  return *dtype;
}

} // namespace kerf
