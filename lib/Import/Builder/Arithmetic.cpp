#include "kerf/Import/Arithmetic.h"

#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"
#include "kerf/Support/Formatting.h"

#include <cmath>
#include <numbers>

namespace kerf::nn {

static Number::Kind kindOf(Type type) {
  if (isa<FloatType>(type))
    return Number::Kind::Real;
  return type.isInteger(1) ? Number::Kind::Bool : Number::Kind::Integer;
}

/// Null if every operand is a number, or one is an invalid tensor.
static ModelBuilder *builderOf(ArrayRef<Operand> operands) {
  ModelBuilder *model = nullptr;
  for (const Operand &operand : operands) {
    if (operand.number)
      continue;
    if (!operand.tensor)
      return nullptr;
    model = &operand.tensor.builder();
  }
  return model;
}

Type promoteTypes(Type a, Type b) {
  if (!a || !b || a == b)
    return a ? a : b;
  if (kindOf(a) != kindOf(b))
    return kindOf(a) > kindOf(b) ? a : b;
  if (a.getIntOrFloatBitWidth() == b.getIntOrFloatBitWidth())
    return Float32Type::get(a.getContext());
  return a.getIntOrFloatBitWidth() > b.getIntOrFloatBitWidth() ? a : b;
}

Type resultType(ArrayRef<Operand> operands) {
  ModelBuilder *model = builderOf(operands);
  if (!model)
    return {};
  Type shaped, scalar, number;
  for (const Operand &operand : operands) {
    if (!operand.number) {
      Type &group = operand.tensor.rank() > 0 ? shaped : scalar;
      group = promoteTypes(group, operand.tensor.element());
    } else if (operand.number->kind() != Number::Kind::Bool) {
      bool isReal = operand.number->kind() == Number::Kind::Real;
      number = promoteTypes(number, isReal ? model->f32() : model->i64());
    }
  }
  Type result = shaped;
  for (Type lower : {scalar, number})
    if (!result || (lower && kindOf(lower) > kindOf(result)))
      result = lower;
  return result;
}

Tensor convert(const Tensor &x, Type element) {
  if (!x || x.element() == element)
    return x;
  return x.builder().emit(x.shape(), element,
                          [&](TensorBuilder &ops) { return ops.cast(x.value(), element); });
}

Tensor convertAsStated(const Tensor &x, Type element) {
  if (!x || x.element() != element || !element.isF32() || x.isEmpty() || splatValue(x.value()))
    return convert(x, element);
  return x.builder().emit(x.shape(), element, [&](TensorBuilder &ops) -> Value {
    return ElementwiseOp::create(ops.builder, ops.location, x.value().getType(), Function::Cast,
                                 x.value());
  });
}

Tensor bitcast(const Tensor &x, Type element) {
  if (!x || x.element().getIntOrFloatBitWidth() != element.getIntOrFloatBitWidth())
    return x.fail("the bits of " + x.str() + " cannot be read as a type of another width");
  return x.builder().emit(x.shape(), element,
                          [&](TensorBuilder &ops) { return ops.bitcast(x.value(), element); });
}

Tensor toFloat(const Tensor &x) { return x.isFloat() ? x : widen(x); }

Tensor widen(const Tensor &x) {
  return !x || x.element().isF64() ? x : convert(x, x.builder().f32());
}

/// What PyTorch does for arithmetic on booleans.
static Function logicalCounterpart(Function function) {
  if (function == Function::Add || function == Function::Max)
    return Function::Or;
  if (function == Function::Mul || function == Function::Min)
    return Function::And;
  return function;
}

static Tensor materialize(ModelBuilder &model, const Operand &operand, ArrayRef<int64_t> shape,
                          Type type) {
  if (operand.number)
    return model.full(shape, *operand.number, type);
  return broadcastTo(convert(operand.tensor, type), shape);
}

/// Applies `function` to operands converted to `type`, apart from the condition of a select.
static Tensor applyIn(ModelBuilder &model, Type type, Function function,
                      ArrayRef<Operand> operands) {
  Shape shape;
  for (const Operand &operand : operands) {
    std::optional<Shape> joined = broadcastShapes(shape, operand.tensor.shape());
    if (!joined)
      return model.fail("shapes " + formatShape(shape) + " and " +
                        formatShape(operand.tensor.shape()) + " do not broadcast together");
    shape = *joined;
  }
  SmallVector<Value, 3> values;
  for (const Operand &operand : operands) {
    bool isCondition = function == Function::Select && values.empty();
    values.push_back(
        materialize(model, operand, shape, isCondition ? model.boolean() : type).value());
  }
  return model.emit(shape, isComparison(function) ? model.boolean() : type,
                    [&](TensorBuilder &ops) { return ops.apply(function, values); });
}

Tensor apply(Function function, ArrayRef<Operand> operands) {
  using enum Function;
  ModelBuilder *model = builderOf(operands);
  if (!model)
    return {};
  if (function == Cast || function == Bitcast || operands.size() != arityOf(function))
    return model->fail(quote(stringifyFunction(function)) + " is given the wrong operands");
  Type type = resultType(operands);
  if (function == Select) {
    if (!operands[0].tensor.isBool())
      return model->fail("a condition must be boolean, but is " + operands[0].tensor.str());
    // A boolean scalar never affects the type, but lets both choices be numbers.
    type = resultType({model->full({}, false, model->boolean()), operands[1], operands[2]});
    return applyIn(*model, type, function, operands);
  }

  if (isa<FloatType>(type)) {
    if (isBitwise(function) || isShift(function))
      return model->fail(quote(stringifyFunction(function)) + " is not defined on floats");
  } else if (llvm::is_contained({Floor, Ceil, Round}, function)) {
    return operands[0].tensor;
  } else if (needsFloats(function)) {
    type = model->f32();
  } else if (type.isInteger(1)) {
    function = logicalCounterpart(function);
    // As a signed number, true would be less than false.
    if (llvm::is_contained({Lt, Le, Gt, Ge}, function))
      type = model->i64();
    else if (!isBitwise(function) && !isComparison(function))
      return model->fail(quote(stringifyFunction(function)) + " is not defined on booleans");
  }
  return applyIn(*model, type, function, operands);
}

Tensor where(const Tensor &condition, const Operand &ifTrue, const Operand &ifFalse) {
  return apply(Function::Select, {condition, ifTrue, ifFalse});
}

Tensor maximum(const Operand &a, const Operand &b) { return apply(Function::Max, {a, b}); }
Tensor minimum(const Operand &a, const Operand &b) { return apply(Function::Min, {a, b}); }
Tensor equal(const Operand &a, const Operand &b) { return apply(Function::Eq, {a, b}); }
Tensor notEqual(const Operand &a, const Operand &b) { return apply(Function::Ne, {a, b}); }

Tensor clamp(const Tensor &x, const Operand &low, const Operand &high) {
  return minimum(maximum(x, low), high);
}

static Tensor repeatedProduct(const Tensor &x, int64_t exponent) {
  if (exponent == 1)
    return x;
  Tensor half = repeatedProduct(x, exponent / 2);
  Tensor square = half * half;
  return exponent % 2 == 0 ? square : square * x;
}

/// Squares and multiplies, because a float holds neither 64-bit results nor their wrapping around.
static Tensor integerPower(const Tensor &base, const Tensor &exponent) {
  if (!base || !exponent)
    return {};
  Tensor result = base.builder().full({}, 1, base.element()), square = base;
  for (unsigned bit = 0; bit + 1 < base.element().getIntOrFloatBitWidth(); ++bit) {
    result = where(notEqual(exponent & (int64_t{1} << bit), 0), result * square, result);
    square = square * square;
  }
  // Only 1 and -1 have a whole inverse.
  return where((exponent < 0) & notEqual(base, 1) & notEqual(base, -1), 0, result);
}

Tensor power(const Operand &base, const Operand &exponent) {
  constexpr double largestUnrolled = 8;
  Type type = resultType({base, exponent});
  if (!type)
    return {};
  ModelBuilder &model = *builderOf({base, exponent});
  bool isFloat = isa<FloatType>(type);
  if (exponent.number) {
    Tensor x = convert(base.tensor, type);
    double real = exponent.number->real();
    int64_t whole = exponent.number->integer();
    if (real == 0)
      return model.full(x.shape(), 1, type);
    if (!isFloat)
      return whole > 0 ? repeatedProduct(x, whole) : x.fail("an integer has no negative powers");
    if (std::abs(real) == 0.5)
      return apply(real > 0 ? Function::Sqrt : Function::Rsqrt, {x});
    if (real == std::trunc(real) && std::abs(real) <= largestUnrolled)
      return whole > 0 ? repeatedProduct(x, whole) : 1.0 / repeatedProduct(x, -whole);
  }
  if (isFloat)
    return apply(Function::Pow, {base, exponent});
  return integerPower(base.number ? model.full({}, *base.number, type) : convert(base.tensor, type),
                      convert(exponent.tensor, type));
}

/// Where a truncating remainder differs from Python's.
static Tensor hasWrongSign(const Tensor &remainder, const Operand &divisor) {
  if (divisor.number)
    return divisor.number->real() < 0 ? remainder > 0 : remainder < 0;
  return notEqual(remainder, 0) & notEqual(remainder < 0, divisor.tensor < 0);
}

Tensor floorDivide(const Operand &a, const Operand &b) {
  Tensor remainder = apply(Function::Rem, {a, b});
  // floor(a / b) would be one too large where the division rounds up to a whole number.
  Tensor quotient = remainder.isFloat() ? apply(Function::Round, {(a - remainder) / b})
                                        : apply(Function::Div, {a, b});
  quotient = where(hasWrongSign(remainder, b), quotient - 1, quotient);
  if (!quotient.isFloat() || (b.number && b.number->real() != 0))
    return quotient;
  // By zero the remainder is NaN, but the quotient is infinite.
  return b.number ? detach(a / b) : where(equal(b, 0), detach(a / b), quotient);
}

Tensor modulo(const Operand &a, const Operand &b) {
  Tensor remainder = apply(Function::Rem, {a, b});
  return where(hasWrongSign(remainder, b), remainder + b, remainder);
}

Tensor truncate(const Tensor &x) {
  return x.isFloat() ? where(x < 0, apply(Function::Ceil, {x}), apply(Function::Floor, {x})) : x;
}

Tensor operator/(const Operand &a, const Operand &b) {
  ModelBuilder *model = builderOf({a, b});
  if (!model)
    return {};
  Type type = resultType({a, b});
  return applyIn(*model, isa<FloatType>(type) ? type : model->f32(), Function::Div, {a, b});
}

Tensor operator+(const Operand &a, const Operand &b) { return apply(Function::Add, {a, b}); }
Tensor operator-(const Operand &a, const Operand &b) { return apply(Function::Sub, {a, b}); }
Tensor operator*(const Operand &a, const Operand &b) { return apply(Function::Mul, {a, b}); }
Tensor operator&(const Operand &a, const Operand &b) { return apply(Function::And, {a, b}); }
Tensor operator|(const Operand &a, const Operand &b) { return apply(Function::Or, {a, b}); }
Tensor operator<(const Operand &a, const Operand &b) { return apply(Function::Lt, {a, b}); }
Tensor operator<=(const Operand &a, const Operand &b) { return apply(Function::Le, {a, b}); }
Tensor operator>(const Operand &a, const Operand &b) { return apply(Function::Gt, {a, b}); }
Tensor operator>=(const Operand &a, const Operand &b) { return apply(Function::Ge, {a, b}); }
Tensor operator-(const Tensor &x) { return apply(Function::Neg, {x}); }
Tensor operator~(const Tensor &x) { return apply(Function::Not, {x}); }

/// exp(x) overflows before sinh and cosh do, so both are built of exp(x / 2).
Tensor hyperbolicSine(const Tensor &x) {
  Tensor half = x * 0.5;
  return (apply(Function::Expm1, {half}) - apply(Function::Expm1, {-half})) *
         ((apply(Function::Exp, {half}) + apply(Function::Exp, {-half})) * 0.5);
}

Tensor hyperbolicCosine(const Tensor &x) {
  Tensor rising = apply(Function::Exp, {x * 0.5}), falling = apply(Function::Exp, {x * -0.5});
  return rising * 0.5 * rising + falling * 0.5 * falling;
}

Tensor relu(const Tensor &x) { return maximum(x, 0); }
Tensor silu(const Tensor &x) { return x * apply(Function::Sigmoid, {x}); }

Tensor gelu(const Tensor &x) {
  Tensor gate = apply(Function::Erf, {x * (1 / std::numbers::sqrt2)}) + 1.0;
  return x * 0.5 * gate;
}

Tensor geluTanh(const Tensor &x) {
  Tensor inner = (x + power(x, 3) * 0.044715) * std::sqrt(2 / std::numbers::pi);
  Tensor gate = apply(Function::Tanh, {inner}) + 1.0;
  return x * 0.5 * gate;
}

} // namespace kerf::nn
