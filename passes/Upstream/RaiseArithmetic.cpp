// `arith` and `math` in terms of kerf.elementwise, whose integers are signed and whose i1 is not a
// number.

#include "Raising.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/InverseFunctions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <cmath>

namespace kerf {

using enum Function;

namespace {

/// Integer ops are worked out in 64 bits, and wrapped to their type at the end.
struct Integers {
  Value constant(int64_t number, Value like) const {
    return b.integerSplat(number, shapeOf(like), elementTypeOf(like));
  }
  Value with(Function function, Value x, int64_t number) const {
    return b.apply(function, {x, constant(number, x)});
  }

  Value signExtend(Value x) const {
    Value wide = b.cast(x, b.builder.getI64Type());
    return elementTypeOf(x).isInteger(1) ? b.apply(Neg, wide) : wide;
  }

  Value zeroExtend(Value x) const {
    unsigned width = elementTypeOf(x).getIntOrFloatBitWidth();
    Value wide = b.cast(x, b.builder.getI64Type());
    return width == 1 || width == 64 ? wide : with(And, wide, llvm::maxUIntN(width));
  }

  Value wrap(Value wide, Type element) const {
    return b.cast(element.isInteger(1) ? with(And, wide, 1) : wide, element);
  }

  /// A number whose signed order is the unsigned order of `x`.
  Value unsignedKey(Value x) const {
    return elementTypeOf(x).isInteger(64) ? with(Xor, x, INT64_MIN) : zeroExtend(x);
  }

  /// The quotient, moved by `step` if it was rounded the other way.
  Value divideRounding(Value x, Value y, int64_t step) const {
    Value rest = b.apply(Rem, {x, y});
    Value sign = with(step < 0 ? Lt : Ge, b.apply(Xor, {rest, y}), 0);
    Value quotient = b.apply(Div, {x, y});
    return b.apply(Select,
                   {b.apply(And, {with(Ne, rest, 0), sign}), with(Add, quotient, step), quotient});
  }

  /// Half of `x` is not negative, and twice its quotient is at most 1 short.
  Value divideUnsigned(Value x, Value y) const {
    if (!elementTypeOf(x).isInteger(64))
      return b.apply(Div, {zeroExtend(x), zeroExtend(y)});
    Value half = with(And, with(Div, with(And, x, -2), 2), INT64_MAX);
    Value low = b.apply(Select, {with(Lt, y, 0), constant(0, x), b.apply(Div, {half, y})});
    low = with(Mul, low, 2);
    Value rest = b.apply(Sub, {x, b.apply(Mul, {low, y})});
    return b.apply(Add, {low, zeroExtend(b.apply(Ge, {unsignedKey(rest), unsignedKey(y)}))});
  }

  /// By squaring. A negative exponent gives zero, unless the base is 1 or -1.
  Value power(Value base, Value exponent) const {
    const Value vanishes = b.apply(And, {with(Lt, exponent, 0), with(Ne, b.apply(Abs, base), 1)});
    Value total = constant(1, base);
    for (int bit = 0; bit < 63; ++bit, base = b.apply(Mul, {base, base}))
      total = b.apply(Select, {with(Ne, with(And, exponent, int64_t(1) << bit), 0),
                               b.apply(Mul, {total, base}), total});
    return b.apply(Select, {vanishes, constant(0, total), total});
  }

  Value compare(arith::CmpIPredicate predicate, Value x, Value y) const {
    constexpr Function functions[] = {Eq, Ne, Lt, Le, Gt, Ge, Lt, Le, Gt, Ge};
    Function function = functions[unsigned(predicate)];
    if (predicate >= arith::CmpIPredicate::ult)
      return b.apply(function, {unsignedKey(x), unsignedKey(y)});
    if (elementTypeOf(x).isInteger(1))
      return b.apply(function, {signExtend(x), signExtend(y)});
    return b.apply(function, {x, y});
  }

  TensorBuilder &b;
};

} // namespace

static std::optional<Function> sameFunction(Operation *op) {
  auto is = [](Function function) { return [function](Operation *) { return function; }; };
  // clang-format off
  return TypeSwitch<Operation *, std::optional<Function>>(op)
      .Case<arith::NegFOp>(is(Neg)).Case<math::AbsFOp, math::AbsIOp>(is(Abs))
      .Case<math::ExpOp>(is(Exp)).Case<math::ExpM1Op>(is(Expm1))
      .Case<math::LogOp>(is(Log)).Case<math::Log1pOp>(is(Log1p))
      .Case<math::SqrtOp>(is(Sqrt)).Case<math::RsqrtOp>(is(Rsqrt))
      .Case<math::TanhOp>(is(Tanh)).Case<math::ErfOp>(is(Erf))
      .Case<math::SinOp>(is(Sin)).Case<math::CosOp>(is(Cos))
      .Case<math::FloorOp>(is(Floor)).Case<math::CeilOp>(is(Ceil))
      .Case<math::RoundEvenOp>(is(Round)).Case<math::PowFOp>(is(Pow))
      .Case<arith::AddFOp, arith::AddIOp>(is(Add)).Case<arith::SubFOp, arith::SubIOp>(is(Sub))
      .Case<arith::MulFOp, arith::MulIOp>(is(Mul)).Case<arith::DivFOp, arith::DivSIOp>(is(Div))
      .Case<arith::RemFOp, arith::RemSIOp>(is(Rem))
      .Case<arith::MaximumFOp, arith::MaxSIOp>(is(Max))
      .Case<arith::MinimumFOp, arith::MinSIOp>(is(Min))
      .Case<arith::AndIOp>(is(And)).Case<arith::OrIOp>(is(Or)).Case<arith::XOrIOp>(is(Xor))
      .Case<arith::SelectOp>(is(Select))
      .Case<math::ErfcOp>(is(Erfc)).Case<math::Atan2Op>(is(Atan2))
      .Case<arith::ShLIOp>(is(Shl)).Case<arith::ShRSIOp>(is(Shr)).Case<arith::ShRUIOp>(is(Ushr))
      .Default(std::nullopt);
  // clang-format on
}

static Value compareFloats(TensorBuilder &b, arith::CmpFPredicate predicate, Value x, Value y) {
  using enum arith::CmpFPredicate;
  auto holds = [&](Function function) { return b.apply(function, {x, y}); };
  switch (predicate) {
    // clang-format off
  case AlwaysFalse: return b.splat(0, shapeOf(x), b.builder.getI1Type());
  case OEQ: return holds(Eq);
  case OGT: return holds(Gt);
  case OGE: return holds(Ge);
  case OLT: return holds(Lt);
  case OLE: return holds(Le);
  case UNE: return holds(Ne);
  case ONE: return b.apply(Or, {holds(Lt), holds(Gt)});
  case ORD: return b.apply(Or, {holds(Le), holds(Gt)});
  case UEQ: return b.apply(Not, compareFloats(b, ONE, x, y));
  case UGT: return b.apply(Not, holds(Le));
  case UGE: return b.apply(Not, holds(Lt));
  case ULT: return b.apply(Not, holds(Ge));
  case ULE: return b.apply(Not, holds(Gt));
  case UNO: return b.apply(Not, compareFloats(b, ORD, x, y));
  case AlwaysTrue: return b.splat(1, shapeOf(x), b.builder.getI1Type());
    // clang-format on
  }
  llvm_unreachable("every predicate is handled");
}

/// Exact at the powers of `base`, so that `floor` and `ceil` of it are right.
static Value logarithm(TensorBuilder &b, Value input, double base) {
  Value x = b.cast(input, b.builder.getF64Type());
  Value quotient = b.apply(Div, b.apply(Log, x), std::log(base));
  if (x != input)
    return b.cast(quotient, elementTypeOf(input));
  Value whole = b.apply(Floor, b.apply(Add, quotient, 0.5));
  Value isPower = b.apply(Eq, {b.apply(Pow, {b.splatLike(base, x), whole}), x});
  // The difference has no gradient, so the gradient is the quotient's either way.
  Value error =
      DetachOp::create(b.builder, b.location, x.getType(), b.apply(Sub, {whole, quotient}));
  Value isFinite = b.apply(Lt, b.apply(Abs, error), 1);
  return b.apply(Select,
                 {b.apply(And, {isPower, isFinite}), b.apply(Add, {quotient, error}), quotient});
}

/// Null if `op` is none of those that give a float, or test one.
static Value expandFloatOp(TensorBuilder &b, Operation *op, ValueRange inputs, Type element) {
  Value x = inputs.front(), y = inputs.back();
  auto isNan = [&](Value v) { return b.apply(Ne, {v, v}); };
  // The reciprocal shows the sign of a zero.
  auto withSignOf = [&](Value magnitude, Value v) {
    Value isNegative =
        b.apply(Or, {b.apply(Lt, v, 0), b.apply(Lt, b.apply(Div, {b.splatLike(1, v), v}), 0)});
    return b.apply(Select, {isNegative, b.apply(Neg, magnitude), magnitude});
  };
  auto skippingNan = [&](Function function) {
    auto unless = [&](Value own, Value other, Value rest) {
      std::optional<double> known = splatValue(own);
      return known && !std::isnan(*known) ? rest : b.apply(Select, {isNan(own), other, rest});
    };
    return unless(x, y, unless(y, x, b.apply(function, {x, y})));
  };
  auto halfOf = [&](Function outer, Function inner) {
    return b.apply(Mul, b.apply(outer, {b.apply(inner, x), b.apply(inner, b.apply(Neg, x))}), 0.5);
  };
  auto built = [&](nn::Tensor (*function)(const nn::Tensor &)) {
    nn::ModelBuilder model(&*b.builder.getInsertionPoint());
    return nn::convert(function(nn::widen(model.wrap(x))), element).value();
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::CmpFOp compare) { return compareFloats(b, compare.getPredicate(), x, y); })
      .Case([&](arith::MaxNumFOp) { return skippingNan(Max); })
      .Case([&](arith::MinNumFOp) { return skippingNan(Min); })
      .Case([&](arith::ExtFOp) { return b.cast(x, element); })
      .Case([&](arith::TruncFOp narrow) {
        constexpr auto nearest = arith::RoundingMode::to_nearest_even;
        return narrow.getRoundingmode().value_or(nearest) == nearest ? b.cast(x, element) : Value();
      })
      .Case([&](arith::BitcastOp) { return b.bitcast(x, element); })
      .Case([&](math::AtanOp) { return b.apply(Atan2, x, 1); })
      .Case([&](math::AsinOp) { return built(nn::inverseSine); })
      .Case([&](math::AcosOp) { return built(nn::inverseCosine); })
      .Case([&](math::AsinhOp) { return built(nn::inverseHyperbolicSine); })
      .Case([&](math::AcoshOp) { return built(nn::inverseHyperbolicCosine); })
      .Case([&](math::AtanhOp) { return built(nn::inverseHyperbolicTangent); })
      .Case([&](math::CbrtOp) { return built(nn::cubeRoot); })
      .Case([&](math::Exp2Op) { return b.apply(Pow, {b.splatLike(2, x), x}); })
      .Case([&](math::Log2Op) { return logarithm(b, x, 2); })
      .Case([&](math::Log10Op) { return logarithm(b, x, 10); })
      .Case([&](math::TanOp) { return b.apply(Div, {b.apply(Sin, x), b.apply(Cos, x)}); })
      .Case([&](math::SinhOp) { return halfOf(Sub, Expm1); })
      .Case([&](math::CoshOp) { return halfOf(Add, Exp); })
      .Case([&](math::FmaOp) {
        // The product of two narrower floats is exact in f64.
        auto wide = [&](Value v) { return b.cast(v, b.builder.getF64Type()); };
        return b.cast(b.apply(Add, {b.apply(Mul, {wide(x), wide(inputs[1])}), wide(y)}), element);
      })
      .Case([&](math::FPowIOp) {
        std::optional<double> known = elementTypeOf(y).isInteger(1) ? std::nullopt : splatValue(y);
        return known ? b.apply(Pow, x, *known)
                     : b.apply(Pow, {x, b.cast(Integers{b}.signExtend(y), element)});
      })
      .Case([&](math::ClampFOp) { return b.apply(Min, {b.apply(Max, {x, inputs[1]}), y}); })
      .Case([&](math::CopySignOp) { return withSignOf(b.apply(Abs, x), y); })
      .Case([&](math::TruncOp) {
        return b.apply(Select, {b.apply(Lt, x, 0), b.apply(Ceil, x), b.apply(Floor, x)});
      })
      .Case([&](math::RoundOp) {
        Value size = b.apply(Abs, x), whole = b.apply(Floor, size);
        Value goesUp = b.apply(Ge, b.apply(Sub, {size, whole}), 0.5);
        return withSignOf(b.apply(Select, {goesUp, b.apply(Add, whole, 1), whole}), x);
      })
      .Case([&](math::IsNaNOp) { return isNan(x); })
      .Case([&](math::IsInfOp) { return b.apply(Eq, b.apply(Abs, x), INFINITY); })
      .Case([&](math::IsFiniteOp) { return b.apply(Lt, b.apply(Abs, x), INFINITY); })
      .Default(Value());
}

/// Null if `op` is none of those that take or give an integer.
static Value expandIntegerOp(TensorBuilder &b, Operation *op, ValueRange inputs, Type element) {
  Integers n{b};
  Value x = inputs.front(), y = inputs.back();
  auto wrap = [&](Value wide) { return n.wrap(wide, element); };
  auto pick = [&](arith::CmpIPredicate predicate) {
    return b.apply(Select, {n.compare(predicate, x, y), x, y});
  };
  auto unsignedRest = [&] {
    Value multiple = b.apply(Mul, {n.divideUnsigned(x, y), n.zeroExtend(y)});
    return b.apply(Sub, {n.zeroExtend(x), multiple});
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::CmpIOp compare) { return n.compare(compare.getPredicate(), x, y); })
      .Case([&](arith::MaxUIOp) { return pick(arith::CmpIPredicate::ugt); })
      .Case([&](arith::MinUIOp) { return pick(arith::CmpIPredicate::ult); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, arith::SIToFPOp>([&](auto) {
        bool isBoolean = elementTypeOf(x).isInteger(1) || element.isInteger(1);
        return wrap(isBoolean ? n.signExtend(x) : x);
      })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>([&](auto) { return wrap(n.zeroExtend(x)); })
      .Case([&](arith::UIToFPOp) {
        if (!elementTypeOf(x).isInteger(64))
          return b.cast(n.zeroExtend(x), element);
        Value wide = b.cast(x, b.builder.getF64Type());
        return b.cast(b.apply(Select, {n.with(Lt, x, 0), b.apply(Add, wide, 0x1p64), wide}),
                      element);
      })
      .Case([&](arith::FPToSIOp) { return wrap(b.cast(x, b.builder.getI64Type())); })
      .Case([&](arith::FPToUIOp) {
        Value wide = b.cast(x, b.builder.getF64Type());
        wide = b.apply(Select, {b.apply(Ge, wide, 0x1p63), b.apply(Sub, wide, 0x1p64), wide});
        return wrap(b.cast(wide, b.builder.getI64Type()));
      })
      .Case<arith::FloorDivSIOp, arith::CeilDivSIOp>([&](auto) {
        int64_t step = isa<arith::CeilDivSIOp>(op) ? 1 : -1;
        return wrap(n.divideRounding(n.signExtend(x), n.signExtend(y), step));
      })
      .Case([&](arith::DivUIOp) { return wrap(n.divideUnsigned(x, y)); })
      .Case([&](arith::RemUIOp) { return wrap(unsignedRest()); })
      .Case([&](arith::CeilDivUIOp) {
        Value isInexact = n.zeroExtend(n.with(Ne, unsignedRest(), 0));
        return wrap(b.apply(Add, {n.divideUnsigned(x, y), isInexact}));
      })
      .Case([&](math::IPowIOp) { return wrap(n.power(n.signExtend(x), n.signExtend(y))); })
      .Default(Value());
}

Result<Value> raiseArithmetic(TensorBuilder &b, Operation *op, ValueRange inputs) {
  if (op->getNumResults() != 1 || inputs.empty())
    return cannotRaise(op);
  KERF_LET(element, raiseElementType(op->getResult(0).getType()));
  if (std::optional<Function> function = sameFunction(op)) {
    if (!element.isInteger(1) || llvm::is_contained({And, Or, Xor, Select}, *function))
      return b.apply(*function, inputs);
    Integers n{b};
    auto numbers = llvm::map_to_vector(inputs, [&](Value input) { return n.signExtend(input); });
    return n.wrap(b.apply(*function, numbers), element);
  }
  for (auto *expand : {expandFloatOp, expandIntegerOp})
    if (Value result = expand(b, op, inputs, element))
      return result;
  return cannotRaise(op);
}

Result<Value> raiseConstant(TensorBuilder &b, arith::ConstantOp op) {
  KERF_LET(element, raiseElementType(op.getType()));
  auto type = dyn_cast<RankedTensorType>(op.getType());
  Attribute value = op.getValue();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value); resource && type) {
    ArrayRef<char> bytes = resource.getData();
    if (element.isInteger(1) || std::ssize(bytes) != type.getNumElements() * byteWidth(element))
      return cannotRaise(op, "its resource does not hold its elements");
    value = DenseElementsAttr::getFromRawBuffer(type, bytes);
  }
  if (auto dense = dyn_cast<DenseElementsAttr>(value)) {
    if (!dense.isSplat()) {
      if (type.getElementType().isIndex())
        dense = dense.mapValues(element, [](const APInt &index) { return index; });
      return dense == op.getValue() ? op.getResult()
                                    : arith::ConstantOp::create(b.builder, b.location, dense);
    }
    value = dense.getSplatValue<Attribute>();
  }
  ArrayRef<int64_t> shape = type ? type.getShape() : ArrayRef<int64_t>();
  if (auto number = dyn_cast<FloatAttr>(value))
    return b.splat(number.getValueAsDouble(), shape, element);
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return b.integerSplat(integer.getValue().getSExtValue(), shape, element);
  return cannotRaise(op, "its elements are not dense");
}

} // namespace kerf
