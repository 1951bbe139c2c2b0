
#include "kerf/Dialect/ScalarBuilder.h"

#include "kerf/Dialect/ElementTypes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace kerf {

using enum Function;

Type ScalarBuilder::computeType(Type element) { return isHalf(element) ? getF32Type() : element; }

Value ScalarBuilder::constant(TypedAttr value) {
  Value &known = constants[value];
  return known = known ? known : arith::ConstantOp::create(*this, value);
}

Value ScalarBuilder::number(double value, Type type) { return constant(getFloatAttr(type, value)); }

Value ScalarBuilder::integer(int64_t value, Type type) {
  if (type.isInteger(1))
    return constant(getBoolAttr(value != 0));
  if (isa<FloatType>(type))
    return number(value, type);
  return constant(getIntegerAttr(type, APInt(64, value).trunc(type.getIntOrFloatBitWidth())));
}

Value ScalarBuilder::identityOf(Reduction reduction, Type type) {
  if (reduction == Reduction::Sum || type.isInteger(1))
    return integer(0, type);
  if (isa<FloatType>(type))
    return number(-INFINITY, type);
  return integer(llvm::minIntN(type.getIntOrFloatBitWidth()), type);
}

Value ScalarBuilder::applyToFloats(Function function, ValueRange inputs) {
  using arith::CmpFPredicate;
  Value x = inputs.front(), y = inputs.back();
  switch (function) {
    // clang-format off
  case Neg: return arith::NegFOp::create(*this, x);
  case Abs: return math::AbsFOp::create(*this, x);
  case Exp: return math::ExpOp::create(*this, x);
  case Expm1: return math::ExpM1Op::create(*this, x);
  case Log: return math::LogOp::create(*this, x);
  case Log1p: return math::Log1pOp::create(*this, x);
  case Sqrt: return math::SqrtOp::create(*this, x);
  case Rsqrt: return math::RsqrtOp::create(*this, x);
  case Tanh: return math::TanhOp::create(*this, x);
  case Erf: return math::ErfOp::create(*this, x);
  case Erfc: return math::ErfcOp::create(*this, x);
  case Sin: return math::SinOp::create(*this, x);
  case Cos: return math::CosOp::create(*this, x);
  case Floor: return math::FloorOp::create(*this, x);
  case Ceil: return math::CeilOp::create(*this, x);
  case Round: return math::RoundEvenOp::create(*this, x);
  case Add: return arith::AddFOp::create(*this, x, y);
  case Sub: return arith::SubFOp::create(*this, x, y);
  case Mul: return arith::MulFOp::create(*this, x, y);
  case Div: return arith::DivFOp::create(*this, x, y);
  case Rem: return arith::RemFOp::create(*this, x, y);
  case Pow: return math::PowFOp::create(*this, x, y);
  case Atan2: return math::Atan2Op::create(*this, x, y);
  case Max: return arith::MaximumFOp::create(*this, x, y);
  case Min: return arith::MinimumFOp::create(*this, x, y);
  case Eq: return arith::CmpFOp::create(*this, CmpFPredicate::OEQ, x, y);
  case Ne: return arith::CmpFOp::create(*this, CmpFPredicate::UNE, x, y);
  case Lt: return arith::CmpFOp::create(*this, CmpFPredicate::OLT, x, y);
  case Le: return arith::CmpFOp::create(*this, CmpFPredicate::OLE, x, y);
  case Gt: return arith::CmpFOp::create(*this, CmpFPredicate::OGT, x, y);
  case Ge: return arith::CmpFOp::create(*this, CmpFPredicate::OGE, x, y);
  // clang-format on
  case Sigmoid: {
    Value one = number(1, x.getType());
    return apply(Div, {one, apply(Add, {one, apply(Exp, apply(Neg, x))})});
  }
    // clang-format off
  case Not: case And: case Or: case Xor: case Shl: case Shr: case Ushr: case Cast: case Bitcast:
  case Select:
    // clang-format on
    break;
  }
  llvm_unreachable("the op's verifier allows no other function on floats");
}

/// The processor's shifts are undefined from the width on.
Value ScalarBuilder::shift(Function function, Value bits, Value count) {
  Type type = bits.getType();
  const int64_t width = type.getIntOrFloatBitWidth();
  Value fits;
  if (std::optional<int64_t> known = getConstantIntValue(count);
      !known || *known < 0 || *known >= width) {
    fits = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, count, integer(width, type));
    count = apply(Select, {fits, count, integer(width - 1, type)});
  }
  if (function == Shr)
    return arith::ShRSIOp::create(*this, bits, count);
  Value shifted = function == Shl ? Value(arith::ShLIOp::create(*this, bits, count))
                                  : Value(arith::ShRUIOp::create(*this, bits, count));
  return fits ? apply(Select, {fits, shifted, integer(0, type)}) : shifted;
}

Value ScalarBuilder::applyToIntegers(Function function, ValueRange inputs) {
  using arith::CmpIPredicate;
  Value x = inputs.front(), y = inputs.back();
  Type type = x.getType();
  // As a signed number, true is -1.
  if (type.isInteger(1) && isComparison(function) && function >= Lt)
    std::swap(x, y);
  switch (function) {
    // clang-format off
  case Neg: return arith::SubIOp::create(*this, integer(0, type), x);
  case Abs: return math::AbsIOp::create(*this, x);
  case Not: return arith::XOrIOp::create(*this, x, integer(-1, type));
  case Add: return arith::AddIOp::create(*this, x, y);
  case Sub: return arith::SubIOp::create(*this, x, y);
  case Mul: return arith::MulIOp::create(*this, x, y);
  case Max: return arith::MaxSIOp::create(*this, x, y);
  case Min: return arith::MinSIOp::create(*this, x, y);
  case And: return arith::AndIOp::create(*this, x, y);
  case Or: return arith::OrIOp::create(*this, x, y);
  case Xor: return arith::XOrIOp::create(*this, x, y);
  case Eq: return arith::CmpIOp::create(*this, CmpIPredicate::eq, x, y);
  case Ne: return arith::CmpIOp::create(*this, CmpIPredicate::ne, x, y);
  case Lt: return arith::CmpIOp::create(*this, CmpIPredicate::slt, x, y);
  case Le: return arith::CmpIOp::create(*this, CmpIPredicate::sle, x, y);
  case Gt: return arith::CmpIOp::create(*this, CmpIPredicate::sgt, x, y);
  case Ge: return arith::CmpIOp::create(*this, CmpIPredicate::sge, x, y);
  case Shl: case Shr: case Ushr: return shift(function, x, y);
  // clang-format on
  case Div:
  case Rem: {
    auto divide = [&](Value a, Value b) -> Value {
      return function == Div ? Value(arith::DivSIOp::create(*this, a, b))
                             : Value(arith::RemSIOp::create(*this, a, b));
    };
    if (std::optional<int64_t> known = getConstantIntValue(y); known && *known > 0)
      return divide(x, y);
    // Padding may hold any divisor, and the processor traps on 0, and on the least integer by -1.
    Value isNegative = apply(Eq, {y, integer(-1, type)});
    Value traps = apply(Or, {isNegative, apply(Eq, {y, integer(0, type)})});
    return divide(apply(Select, {isNegative, apply(Neg, x), x}),
                  apply(Select, {traps, integer(1, type), y}));
  }
    // clang-format off
  case Exp: case Expm1: case Log: case Log1p: case Sqrt: case Rsqrt: case Tanh: case Sigmoid:
  case Erf: case Sin: case Cos: case Floor: case Ceil: case Round: case Pow: case Cast: case Select:
  case Erfc: case Atan2: case Bitcast:
    // clang-format on
    break;
  }
  llvm_unreachable("the op's verifier allows no other function on integers");
}

Value ScalarBuilder::compute(ElementwiseOp op, ValueRange inputs) {
  if (op.getFunction() == Cast)
    return cast(inputs[0], elementTypeOf(op));
  if (op.getFunction() != Bitcast)
    return apply(op.getFunction(), inputs);
  Value stored = toStorage(inputs[0], elementTypeOf(op.getOperand(0)));
  return fromStorage(arith::BitcastOp::create(*this, elementTypeOf(op), stored));
}

Value ScalarBuilder::apply(Function function, ValueRange inputs) {
  if (function == Select)
    return arith::SelectOp::create(*this, inputs[0], inputs[1], inputs[2]);
  return isa<FloatType>(inputs[0].getType()) ? applyToFloats(function, inputs)
                                             : applyToIntegers(function, inputs);
}

Value ScalarBuilder::apply(Function function, Value input, int64_t constant) {
  if ((function == Add && constant == 0) || ((function == Mul || function == Div) && constant == 1))
    return input;
  return apply(function, {input, index(constant)});
}

Value ScalarBuilder::cast(Value input, Type element) {
  Type from = input.getType(), to = computeType(element);
  unsigned fromBits = from.getIntOrFloatBitWidth(), toBits = to.getIntOrFloatBitWidth();
  if (to != element)
    return fromStorage(toStorage(cast(input, to), element));
  if (from == to)
    return input;
  if (toBits == 1)
    return apply(Ne, {input, integer(0, from)});
  if (isa<FloatType>(from)) {
    if (!isa<FloatType>(to)) // Through 64 bits, so that narrow types wrap as they do in PyTorch.
      return cast(arith::FPToSIOp::create(*this, getI64Type(), input), to);
    return toBits > fromBits ? Value(arith::ExtFOp::create(*this, to, input))
                             : Value(arith::TruncFOp::create(*this, to, input));
  }
  if (isa<FloatType>(to))
    return fromBits == 1 ? Value(arith::UIToFPOp::create(*this, to, input))
                         : Value(arith::SIToFPOp::create(*this, to, input));
  if (toBits < fromBits)
    return arith::TruncIOp::create(*this, to, input);
  return fromBits == 1 ? Value(arith::ExtUIOp::create(*this, to, input))
                       : Value(arith::ExtSIOp::create(*this, to, input));
}

Value ScalarBuilder::fromStorage(Value input) {
  Type type = computeType(input.getType());
  return type == input.getType() ? input : arith::ExtFOp::create(*this, type, input);
}

Value ScalarBuilder::toStorage(Value input, Type element) {
  if (element == input.getType())
    return input;
  auto widened = input.getDefiningOp<arith::ExtFOp>();
  if (widened && widened.getIn().getType() == element)
    return widened.getIn();
  return arith::TruncFOp::create(*this, element, input);
}

} // namespace kerf
