// The ops' assembly, and small questions about them.

#include "../PerQuery.h"

#include "kerf/Dialect/Kerf.h"

#include "mlir/IR/OpImplementation.h"

#include <charconv>

using namespace kerf;

/// Reads `1`, `0.5`, `inf`, `neg_inf` or `nan`. The attribute parser would take the op's type for
/// the number's own.
static ParseResult parseNumber(OpAsmParser &parser, Attribute &value) {
  Builder &builder = parser.getBuilder();
  StringRef word;
  if (succeeded(parser.parseOptionalKeyword(&word, {"inf", "neg_inf", "nan"}))) {
    value = builder.getF64FloatAttr(word == "nan" ? NAN : word == "inf" ? INFINITY : -INFINITY);
    return success();
  }
  // The lexer has no look-ahead, but the source is at hand and ends in a null.
  const char *text = parser.getCurrentLocation().getPointer();
  if (text[std::strspn(text, "-0123456789")] == '.') {
    double real = 0;
    if (parser.parseFloat(real))
      return failure();
    value = builder.getF64FloatAttr(real);
    return success();
  }
  int64_t integer = 0;
  if (parser.parseInteger(integer))
    return failure();
  value = builder.getI64IntegerAttr(integer);
  return success();
}

static void printNumber(OpAsmPrinter &printer, Operation *, Attribute value) {
  if (auto integer = dyn_cast<IntegerAttr>(value)) {
    printer << integer.getInt();
    return;
  }
  double real = cast<FloatAttr>(value).getValueAsDouble();
  if (!std::isfinite(real)) {
    printer << (std::isnan(real) ? "nan" : real > 0 ? "inf" : "neg_inf");
    return;
  }
  std::array<char, 32> digits;
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr);
  if (!StringRef(text).contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  printer << text;
}

static ParseResult parseSameOrFunctionType(OpAsmParser &parser,
                                           ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                                           SmallVectorImpl<Type> &inputs, Type &result) {
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  auto function = dyn_cast<FunctionType>(result);
  if (!function) {
    inputs.assign(operands.size(), result);
    return success();
  }
  if (function.getNumResults() != 1)
    return parser.emitError(location, "expected one result type");
  llvm::append_range(inputs, function.getInputs());
  result = function.getResult(0);
  return success();
}

static void printSameOrFunctionType(OpAsmPrinter &printer, Operation *op, OperandRange,
                                    TypeRange inputs, Type result) {
  if (llvm::all_of(inputs, [&](Type input) { return input == result; }))
    printer << result;
  else
    printer.printFunctionalType(op);
}

#define GET_OP_CLASSES
#include "kerf/Dialect/KerfOps.cpp.inc"

double SplatOp::getNumber() {
  if (auto real = dyn_cast<FloatAttr>(getValue()))
    return real.getValueAsDouble();
  return cast<IntegerAttr>(getValue()).getInt();
}

std::optional<double> kerf::splatValue(Value value) {
  if (auto splat = value.getDefiningOp<SplatOp>())
    return splat.getNumber();
  return std::nullopt;
}

ElementwiseOp kerf::definedBy(Value value, Function function) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  return op && op.getFunction() == function ? op : nullptr;
}
