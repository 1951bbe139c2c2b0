// The gradients of the elementwise functions.
//
// Importers build functions such as ELU and the L2 norm from these, where PyTorch has a rule for
// the whole. So an overflow in a branch that is not taken, and a root of zero, give 0 and not NaN.

#include "kerf/Dialect/Backward.h"

#include <numbers>

namespace kerf {

using enum Function;

static Value keepWhere(Backward &b, Value condition, Value value) {
  return b.apply(Select, {condition, value, b.splatLike(0, value)});
}

static Value oneMinus(Backward &b, Value value) {
  return b.apply(Sub, {b.splatLike(1, value), value});
}

static Value powerGradient(Backward &b, ElementwiseOp op, unsigned operand) {
  Value base = b.saved(op.getOperand(0)), exponent = b.saved(op.getOperand(1));
  if (operand == 1) {
    Value slope = b.apply(Mul, {b.saved(op.getResult()), b.apply(Log, base)});
    Value isFlat = b.apply(And, {b.apply(Eq, base, 0), b.apply(Ge, exponent, 0)});
    return keepWhere(b, b.apply(Not, isFlat), b.apply(Mul, {b.incoming, slope}));
  }
  std::optional<double> constant = splatValue(exponent);
  if (constant == 0)
    return {};
  Value lower = constant == 3 ? b.apply(Mul, {base, base})
                : constant    ? b.apply(Pow, base, *constant - 1)
                              : b.apply(Pow, {base, b.apply(Sub, exponent, 1)});
  Value gradient = b.apply(Mul, {b.incoming, b.apply(Mul, {exponent, lower})});
  if (constant > 0 && constant < 1)
    return keepWhere(b, b.apply(Ne, base, 0), gradient);
  return constant ? gradient : keepWhere(b, b.apply(Ne, exponent, 0), gradient);
}

/// Two tensors share a tie. Against a constant the tensor gets nothing, as in a ReLU.
static Value extremeGradient(Backward &b, ElementwiseOp op, unsigned operand) {
  Function beats = op.getFunction() == Max ? Gt : Lt;
  Value other = b.saved(op.getOperand(1 - operand));
  if (splatValue(other))
    return keepWhere(b, b.apply(beats, {b.saved(op.getResult()), other}), b.incoming);
  Value own = b.saved(op.getOperand(operand));
  Value shared = keepWhere(b, b.apply(Eq, {own, other}), b.apply(Mul, b.incoming, 0.5));
  return b.apply(Select, {b.apply(beats, {own, other}), b.incoming, shared});
}

Value ElementwiseOp::gradient(Backward &b, unsigned operand) {
  Value g = b.incoming;
  auto x = [&](unsigned index) { return b.saved(getOperand(index)); };
  auto y = [&] { return b.saved(getResult()); };
  auto times = [&](Value factor) { return b.apply(Mul, {g, factor}); };
  auto square = [&](Value value) { return b.apply(Mul, {value, value}); };
  switch (getFunction()) {
  case Neg:
    return b.apply(Neg, g);
  case Abs:
    return b.apply(Select,
                   {b.apply(Lt, x(0), 0), b.apply(Neg, g), keepWhere(b, b.apply(Gt, x(0), 0), g)});
  case Exp:
    return keepWhere(b, b.apply(Ne, g, 0), times(y()));
  case Expm1:
    return keepWhere(b, b.apply(Ne, g, 0), times(b.apply(Add, y(), 1)));
  case Log:
    return b.apply(Div, {g, x(0)});
  case Log1p:
    return b.apply(Div, {g, b.apply(Add, x(0), 1)});
  case Sqrt:
    return keepWhere(b, b.apply(Ne, y(), 0), b.apply(Div, {g, b.apply(Mul, y(), 2)}));
  case Rsqrt:
    return times(b.apply(Mul, b.apply(Mul, {y(), square(y())}), -0.5));
  case Tanh:
    return times(oneMinus(b, square(y())));
  case Sigmoid:
    return times(b.apply(Mul, {y(), oneMinus(b, y())}));
  case Erf:
  case Erfc:
    return times(b.apply(Mul, b.apply(Exp, b.apply(Neg, square(x(0)))),
                         (getFunction() == Erf ? 2 : -2) * std::numbers::inv_sqrtpi));
  case Atan2:
    return times(b.apply(Div, {operand == 0 ? x(1) : b.apply(Neg, x(0)),
                               b.apply(Add, {square(x(0)), square(x(1))})}));
  case Sin:
    return times(b.apply(Cos, x(0)));
  case Cos:
    return b.apply(Neg, times(b.apply(Sin, x(0))));
  case Cast:
    return b.cast(g, elementTypeOf(getOperand(0)));
  case Add:
    return g;
  case Sub:
    return operand == 0 ? g : b.apply(Neg, g);
  case Mul:
    return b.apply(Mul, {g, x(1 - operand)});
  case Div: {
    Value quotient = b.apply(Div, {g, x(1)});
    return operand == 0 ? quotient : b.apply(Neg, b.apply(Mul, {quotient, y()}));
  }
  case Rem:
    if (operand == 0)
      return g;
    return b.apply(Mul, {g, b.apply(Round, b.apply(Div, {b.apply(Sub, {y(), x(0)}), x(1)}))});
  case Pow:
    return powerGradient(b, *this, operand);
  case Max:
  case Min:
    return extremeGradient(b, *this, operand);
  case Select:
    return operand == 1 ? keepWhere(b, x(0), g) : b.apply(Select, {x(0), b.splatLike(0, g), g});
    // clang-format off
  case Floor: case Ceil: case Round: case Bitcast: // These are flat, or have no slope.
  case Shl: case Shr: case Ushr: // These and the rest give no floats.
  case Not: case And: case Or: case Xor: case Eq: case Ne: case Lt: case Le: case Gt: case Ge:
    // clang-format on
    break;
  }
  return {};
}

} // namespace kerf
