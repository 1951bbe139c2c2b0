#include "Folding.h"

#include <cmath>

namespace kerf {

using enum Function;

double roundTo(Type element, double number) {
  APFloat rounded(number);
  bool losesBits = false;
  rounded.convert(cast<FloatType>(element).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &losesBits);
  return rounded.convertToDouble();
}

double lowestOf(Type element) {
  return APFloat::getLargest(cast<FloatType>(element).getFloatSemantics(), /*Negative=*/true)
      .convertToDouble();
}

/// The number as a kernel holds it. It carries 16-bit floats in f32 until they are `stored`.
static std::optional<double> held(Type element, double number, bool stored) {
  if (element.isInteger(1))
    return number != 0;
  if (isa<IntegerType>(element)) {
    const int bits = std::min<int>(element.getIntOrFloatBitWidth(), 53) - 1;
    return std::abs(number) < std::ldexp(1.0, bits) ? std::optional(std::trunc(number))
                                                    : std::nullopt;
  }
  if (!element.isF64())
    number = roundTo(Float32Type::get(element.getContext()), number);
  return stored ? roundTo(element, number) : number;
}

static std::optional<double> compute(Function function, ArrayRef<double> inputs, bool onBooleans) {
  const double x = inputs.front(), y = inputs.back();
  switch (function) {
  case Cast:
    return x;
  case Neg:
    return -x;
  case Abs:
    return std::abs(x);
  case Sqrt:
    return std::sqrt(x);
  case Rsqrt:
    return 1 / std::sqrt(x);
  case Add:
    return x + y;
  case Sub:
    return x - y;
  case Mul:
    return x * y;
  case Div:
    return x / y;
  case Pow:
    return std::pow(x, y);
  case Max:
  case Min:
    return std::isnan(x) || (function == Max ? x > y : x < y) ? x : y;
  case Select:
    return inputs[x != 0 ? 1 : 2];
  case Eq:
  case Ne:
    return (x == y) == (function == Eq);
  case Not:
  case And:
  case Or:
    if (!onBooleans)
      return std::nullopt;
    return function == Not ? 1 - x : function == And ? x * y : x + y;
  default:
    break;
  }
  // True is -1 to a signed comparison, and 1 here.
  if (onBooleans || !llvm::is_contained({Lt, Le, Gt, Ge}, function))
    return std::nullopt;
  return function == Lt ? x < y : function == Le ? x <= y : function == Gt ? x > y : x >= y;
}

std::optional<double> evaluate(ElementwiseOp op, ArrayRef<double> inputs) {
  const Function function = op.getFunction();
  const Type from = elementTypeOf(op.getInputs().back()), to = elementTypeOf(op);
  SmallVector<double, 3> numbers;
  for (auto [operand, input] : llvm::zip_equal(op.getInputs(), inputs)) {
    const std::optional<double> number =
        held(elementTypeOf(operand), input, function == Cast || from != to);
    if (!number)
      return std::nullopt;
    numbers.push_back(*number);
  }
  const std::optional<double> result = compute(function, numbers, from.isInteger(1));
  return result ? held(to, *result, function == Cast) : std::nullopt;
}

} // namespace kerf
