#include "ScalarExpression.h"

#include "kerf/Dialect/ElementTypes.h"

#include "llvm/ADT/StringSwitch.h"

#include <charconv>
#include <cmath>

namespace kerf::cuda {
namespace {

using llvm::formatv;

/// The shortest digits that read back as `value`.
template <typename T>
std::string floatLiteral(T value) {
  constexpr bool isDouble = std::is_same_v<T, double>;
  if (!std::isfinite(value)) {
    const std::string name = std::isnan(value) ? "NAN" : "INFINITY";
    return isDouble ? "double(" + name + ")" : name;
  }
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return isDouble ? text : text + "f";
}

/// As a signed number, a true i1 is -1.
std::string asSigned(const std::string &operand, Type type) {
  return type.isInteger(1) ? "(-int(" + operand + "))" : operand;
}

std::string asUnsigned(const std::string &operand, Type type) {
  return type.isInteger(1) ? operand : "u" + typeName(type) + "(" + operand + ")";
}

/// A conversion to bool would test for zero, where an i1 is the lowest bit.
std::string convert(const std::string &operand, Type type) {
  return type.isInteger(1) ? "int64_t(" + operand + ") & 1" : typeName(type) + "(" + operand + ")";
}

StringRef compareFloats(arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  switch (predicate) {
  case OEQ:
    return "{0} == {1}";
  case OGT:
    return "{0} > {1}";
  case OGE:
    return "{0} >= {1}";
  case OLT:
    return "{0} < {1}";
  case OLE:
    return "{0} <= {1}";
  case ONE:
    return "{0} < {1} || {0} > {1}";
  case ORD:
    return "!isNan({0}) && !isNan({1})";
  case UEQ:
    return "!({0} < {1} || {0} > {1})";
  case UGT:
    return "!({0} <= {1})";
  case UGE:
    return "!({0} < {1})";
  case ULT:
    return "!({0} >= {1})";
  case ULE:
    return "!({0} > {1})";
  case UNE:
    return "{0} != {1}";
  case UNO:
    return "isNan({0}) || isNan({1})";
  case AlwaysTrue:
    return "true || {0} == {1}";
  case AlwaysFalse:
    return "false && {0} == {1}";
  }
  llvm_unreachable("the attribute holds one of the cases");
}

std::string compareIntegers(arith::CmpIOp op, const std::string &a, const std::string &b) {
  const StringRef predicate = stringifyEnum(op.getPredicate());
  const StringRef symbol = llvm::StringSwitch<StringRef>(predicate.take_back(2))
                               .Case("eq", "==")
                               .Case("ne", "!=")
                               .Case("lt", "<")
                               .Case("le", "<=")
                               .Case("gt", ">")
                               .Case("ge", ">=")
                               .DefaultUnreachable("arith has no other comparison");
  auto read = [&](const std::string &operand) {
    if (predicate.size() == 2)
      return operand;
    return (predicate.front() == 'u' ? asUnsigned : asSigned)(operand, op.getLhs().getType());
  };
  return formatv("{0} {1} {2}", read(a), symbol, read(b));
}

/// Formats of two operands.
StringRef binaryFormat(StringRef name, Type type) {
  if (type.isInteger(1))
    return llvm::StringSwitch<StringRef>(name)
        .Cases({"addi", "subi", "xori"}, "{0} != {1}")
        .Cases({"muli", "andi", "maxsi"}, "{0} && {1}")
        .Cases({"ori", "minsi"}, "{0} || {1}")
        .Default("");
  return llvm::StringSwitch<StringRef>(name)
      .Case("addf", "{0} + {1}")
      .Case("subf", "{0} - {1}")
      .Case("mulf", "{0} * {1}")
      .Cases({"divf", "divsi"}, "{0} / {1}")
      .Case("remsi", "{0} % {1}")
      .Case("addi", "wrappingAdd({0}, {1})")
      .Case("subi", "wrappingSub({0}, {1})")
      .Case("muli", "wrappingMul({0}, {1})")
      .Cases({"maximumf", "maxsi"}, "maximum({0}, {1})")
      .Cases({"minimumf", "minsi"}, "minimum({0}, {1})")
      .Case("andi", "{0} & {1}")
      .Case("ori", "{0} | {1}")
      .Case("xori", "{0} ^ {1}")
      .Case("shli", "shiftLeft({0}, {1})")
      .Case("shrsi", "{0} >> {1}")
      .Case("shrui", "shiftRightLogical({0}, {1})")
      .Default("");
}

/// The function of <math.h>, for doubles.
StringRef mathFunction(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh"}, name)
      .Cases({"erf", "erfc", "atan2", "sin", "cos", "floor", "ceil"}, name)
      .Case("absf", "fabs")
      .Case("roundeven", "rint")
      .Case("powf", "pow")
      .Case("remf", "fmod")
      .Default("");
}

std::optional<std::string> conversion(StringRef name, const std::string &operand, Type from,
                                      Type to) {
  if (name == "bitcast")
    return "bitCast<" + typeName(to) + ">(" + operand + ")";
  if (isHalf(from))
    return (from.isF16() ? "__half2float(" : "__bfloat162float(") + operand + ")";
  if (isHalf(to))
    return (to.isF16() ? "__float2half(" : "__float2bfloat16(") + operand + ")";
  if (name == "extsi" || name == "sitofp")
    return convert(asSigned(operand, from), to);
  if (name == "extui" || name == "uitofp")
    return convert(asUnsigned(operand, from), to);
  if (llvm::is_contained({"extf", "truncf", "trunci", "fptosi"}, name))
    return convert(operand, to);
  return std::nullopt;
}

} // namespace

std::string typeName(Type type) {
  // The kernel's verifier has refused every other type.
  switch (*toDType(type)) {
  case rt::DType::Bool:
    return "bool";
  case rt::DType::U8:
    return "uint8_t";
  case rt::DType::U16:
    return "uint16_t";
  case rt::DType::U32:
    return "uint32_t";
  case rt::DType::U64:
    return "uint64_t";
  case rt::DType::I8:
    return "int8_t";
  case rt::DType::I16:
    return "int16_t";
  case rt::DType::I32:
    return "int32_t";
  case rt::DType::I64:
    return "int64_t";
  case rt::DType::F16:
    return "__half";
  case rt::DType::BF16:
    return "__nv_bfloat16";
  case rt::DType::F32:
    return "float";
  case rt::DType::F64:
    return "double";
  }
  llvm_unreachable("toDType gives one of the cases");
}

std::string literal(arith::ConstantOp constant) {
  const Type type = constant.getType();
  if (auto number = dyn_cast<FloatAttr>(constant.getValue())) {
    const double magnitude = std::fabs(number.getValueAsDouble());
    const std::string text =
        type.isF64() ? floatLiteral(magnitude) : floatLiteral(float(magnitude));
    return number.getValue().isNegative() ? "(-" + text + ")" : text;
  }
  const int64_t value = cast<IntegerAttr>(constant.getValue()).getValue().getSExtValue();
  if (type.isInteger(1))
    return value ? "true" : "false";
  return typeName(type) + "(" + (value == INT64_MIN ? "INT64_MIN" : std::to_string(value)) + ")";
}

std::optional<std::string> scalarExpression(Operation *op, ArrayRef<std::string> operands) {
  const StringRef name = op->getName().stripDialect();
  const Type type = op->getResult(0).getType();
  if (exec::computesInHalf(op))
    return std::nullopt;
  if (isa<arith::SelectOp>(op))
    return formatv("{0} ? {1} : {2}", operands[0], operands[1], operands[2]);
  if (isa<arith::NegFOp>(op))
    return "-" + operands[0];
  if (isa<math::AbsIOp>(op))
    return type.isInteger(1) ? operands[0] : "wrappingAbs(" + operands[0] + ")";
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return formatv(compareFloats(compare.getPredicate()).str().c_str(), operands[0], operands[1]);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compareIntegers(compare, operands[0], operands[1]);
  if (const StringRef function = mathFunction(name); !function.empty())
    return formatv("{0}{1}({2})", function, type.isF32() ? "f" : "", llvm::join(operands, ", "));
  if (const StringRef format = binaryFormat(name, type); !format.empty())
    return formatv(format.str().c_str(), operands[0], operands[1]);
  if (operands.size() == 1)
    return conversion(name, operands[0], op->getOperand(0).getType(), type);
  return std::nullopt;
}

} // namespace kerf::cuda
