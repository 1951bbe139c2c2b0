#include "Parts.h"

#include "Syntax/AttributeText.h"

#include "kerf/Dialect/ElementTypes.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

using llvm::formatv;

bool isNarrow(Type declared) {
  if (isa<FloatType>(declared))
    return declared.getIntOrFloatBitWidth() < 16;
  return declared.isInteger(2) || declared.isInteger(4);
}

Type carrierOf(Type declared) {
  MLIRContext *context = declared.getContext();
  if (auto integer = dyn_cast<IntegerType>(declared))
    declared = IntegerType::get(context, isNarrow(declared) ? 8 : integer.getWidth());
  else if (isNarrow(declared))
    declared = Float32Type::get(context);
  return isElementType(declared) ? declared : Type();
}

static Status appendParts(Type type, const std::string &suffix, SmallVectorImpl<PartType> &parts,
                          int64_t &budget) {
  if (--budget < 0 || std::ssize(suffix) > 2 * limits::nesting)
    return Error{"a tuple has too many members, or is nested too deeply",
                 "pass its members one by one"};
  if (foreign::isToken(type))
    return {};
  if (auto tuple = dyn_cast<TupleType>(type)) {
    for (auto [index, member] : llvm::enumerate(tuple.getTypes()))
      KERF_TRY(appendParts(member, suffix + "." + std::to_string(index), parts, budget));
    return {};
  }
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape())
    return Error{formatv("{0} is not a tensor of fixed sizes", type),
                 "lower the function for one set of shapes"};
  auto complex = dyn_cast<ComplexType>(tensor.getElementType());
  const Type declared = complex ? complex.getElementType() : tensor.getElementType();
  const Type carrier = carrierOf(declared);
  if (!carrier || (complex && !declared.isF32() && !declared.isF64()))
    return Error{formatv("kerf cannot compute with the type {0}", tensor.getElementType()),
                 "use booleans, integers, floats or complex numbers of at most 64 bits"};
  auto carried = RankedTensorType::get(tensor.getShape(), carrier);
  parts.push_back({carried, declared, complex ? suffix + ".real" : suffix});
  if (complex)
    parts.push_back({carried, declared, suffix + ".imag"});
  return {};
}

Result<SmallVector<PartType, 2>> partTypesOf(Type type) {
  SmallVector<PartType, 2> parts;
  int64_t budget = 1 << 16;
  KERF_TRY(appendParts(type, "", parts, budget));
  return parts;
}

} // namespace kerf::hlo
