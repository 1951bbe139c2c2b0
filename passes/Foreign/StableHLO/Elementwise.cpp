// The elementwise ops that are exact, or one function of kerf.elementwise.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/Training.h"

#include <cmath>

namespace kerf::hlo {

using enum Function;

static Tensor compare(Node &n) {
  const Function function = n.comparison();
  const bool isTotal = n.keyword("compare_type", "") == "TOTALORDER";
  const bool isUnsigned = n.isUnsigned() || (n.keyword("compare_type", "") == "UNSIGNED" &&
                                             !n.operand(0).isFloat() && !n.operand(0).isBool());
  auto key = [&](const Tensor &x) {
    return isTotal && x.isFloat() ? totalOrderKey(x)
                                  : orderKey(x, isUnsigned && function != Eq && function != Ne);
  };
  return apply(function, {key(n.operand(0)), key(n.operand(1))});
}

static Tensor extreme(Function function, const Tensor &a, const Tensor &b, bool isUnsigned) {
  return orderKey(apply(function, {orderKey(a, isUnsigned), orderKey(b, isUnsigned)}), isUnsigned);
}

/// Whether this is the maximum in `max(a, b) + log1p(exp(-|a - b|))`, which is smooth.
static bool isInLogAddExp(Operation *op) {
  return llvm::any_of(op->getUsers(), [](Operation *user) {
    return shortName(user) == "add" && llvm::any_of(user->getOperands(), [](Value term) {
             return shortName(term.getDefiningOp()) == "log_plus_one";
           });
  });
}

static Tensor greater(Node &n) {
  const Tensor a = n.operand(0), b = n.operand(1);
  // Against a constant, kerf's maximum is a ReLU, with no slope at the tie. Softplus needs half.
  if (a.isFloat() && (numberOf(a) || numberOf(b)) && isInLogAddExp(n.op))
    return where(equal(a, b), a * 0.5 + b * 0.5, maximum(a, b));
  return extreme(Max, a, b, n.isUnsigned());
}

/// At a tie with zero it keeps the slope that a maximum drops, so that the two sum to x.
static Tensor lesser(Node &n) {
  Tensor a = n.operand(0), b = n.operand(1);
  if (numberOf(a))
    std::swap(a, b);
  if (const std::optional<Number> bound = numberOf(b); a.isFloat() && bound && bound->real() == 0)
    return where(a > b, b, a);
  return extreme(Min, a, b, n.isUnsigned());
}

static Tensor toThePower(Node &n) {
  const Tensor base = n.operand(0), exponent = n.operand(1);
  const std::optional<Number> known = numberOf(exponent);
  if (known && known->real() == double(known->integer()) && known->integer() >= 0)
    return power(base, *known);
  if (!n.isUnsigned())
    return power(base, exponent);
  // The top bit of an exponent changes no odd number's power, and makes an even number's zero.
  const Tensor result = power(base, exponent & llvm::maxIntN(widthOf(base)));
  return where((exponent < 0) & equal(base & 1, 0), 0, result);
}

static Tensor sign(Node &n) {
  const Tensor x = n.operand(0);
  return where(x > 0, 1, where(x < 0, n.isUnsigned() ? 1 : -1, detach(x)));
}

static Tensor roundAwayFromZero(Node &n) {
  const Tensor x = n.operand(0), size = apply(Abs, {x}), whole = apply(Floor, {size});
  return withSignOf(where(size - whole >= 0.5, whole + 1, whole), x);
}

/// The operand of an op that depends on how many bits it has.
static Tensor bits(Node &n) {
  Tensor x = n.operand(0);
  if (x &&
      (isNarrow(n.declaredElement(0)) || (!n.results.empty() && isNarrow(n.results[0].declared))))
    return n.fail("it is not supported on types of so few bits", "convert to a wider type first");
  return x;
}

static Results map(Node &n) {
  Block *body = n.body(0, n.numOperands(), 1);
  return body ? n.evaluate(*body, n.parts(0, n.numOperands())) : Tensors();
}

void addElementwiseOperators(OperatorTable &table) {
  auto addFunction = [&](StringRef names, Function function, Halves halves = Halves::Refused) {
    table.addPointwise(
        names,
        [function](Node &n) {
          SmallVector<Operand, 3> operands;
          for (int64_t index : llvm::seq(n.numOperands()))
            operands.push_back(n.operand(index));
          return operands.empty() ? n.operand(0) : apply(function, operands);
        },
        halves);
  };
  // clang-format off
  for (auto [names, function] : {std::pair("and", And), {"or", Or},
       {"xor", Xor}, {"not", Not}, {"abs", Abs}, {"atan2", Atan2},
       {"ceil", Ceil}, {"floor", Floor}, {"round_nearest_even", Round}, {"cosine", Cos}, {"sine", Sin},
       {"exponential", Exp}, {"exponential_minus_one", Expm1}, {"log", Log}, {"log_plus_one", Log1p},
       {"logistic", Sigmoid}, {"rsqrt", Rsqrt}, {"sqrt", Sqrt}, {"tanh", Tanh}, {"chlo.erf @mhlo.erf", Erf},
       {"chlo.erfc", Erfc}, {"multiply", Mul},
       {"shift_left", Shl}})
    addFunction(names, function);
  for (auto [names, function] : {std::pair("add", Add), {"negate", Neg},
       {"subtract", Sub}, {"select", Select}})
    addFunction(names, function, Halves::Linear);
  // clang-format on

  table.addPointwise("shift_right_arithmetic",
                     [](Node &n) { return apply(Shr, {bits(n), n.operand(1)}); });
  table.addPointwise("shift_right_logical",
                     [](Node &n) { return apply(Ushr, {bits(n), n.operand(1)}); });
  table.addPointwise("popcnt", [](Node &n) { return countOnes(bits(n)); });
  table.addPointwise("count_leading_zeros", [](Node &n) { return countLeadingZeros(bits(n)); });
  table.addPointwise("bitcast_convert",
                     [](Node &n) { return reinterpretAs(bits(n), n.element()); });
  table.addPointwise("chlo.next_after", [](Node &n) { return nextAfter(bits(n), n.operand(1)); });
  table.addPointwise("reduce_precision", [](Node &n) {
    return reducePrecision(n.operand(0), n.integer("exponent_bits"), n.integer("mantissa_bits"));
  });
  table.addPointwise("convert", [](Node &n) {
    return n.results.empty() ? Tensor()
                             : convertTo(n.operand(0), n.isUnsigned(), n.results[0].declared);
  });

  table.addPointwise("compare", compare);
  table.addPointwise(
      "divide", [](Node &n) { return quotientOf(n.operand(0), n.operand(1), n.isUnsigned()); });
  table.addPointwise(
      "remainder", [](Node &n) { return remainderOf(n.operand(0), n.operand(1), n.isUnsigned()); });
  table.addPointwise("maximum", greater);
  table.addPointwise("minimum", lesser);
  table.addPointwise("clamp", [](Node &n) {
    return extreme(Min, extreme(Max, n.operand(1), n.operand(0), n.isUnsigned()), n.operand(2),
                   n.isUnsigned());
  });
  table.addPointwise("power", toThePower);
  table.addPointwise("chlo.square", [](Node &n) { return n.operand(0) * n.operand(0); });
  table.addPointwise("sign", sign);
  table.addPointwise("round_nearest_afz", roundAwayFromZero);

  table.addPointwise("is_finite", [](Node &n) { return apply(Abs, {n.operand(0)}) < HUGE_VAL; });
  table.addPointwise("chlo.is_inf",
                     [](Node &n) { return equal(apply(Abs, {n.operand(0)}), HUGE_VAL); });
  table.addPointwise("chlo.is_pos_inf", [](Node &n) { return equal(n.operand(0), HUGE_VAL); });
  table.addPointwise("chlo.is_neg_inf", [](Node &n) { return equal(n.operand(0), -HUGE_VAL); });
  table.addPointwise("map", map, Halves::Together);
}

} // namespace kerf::hlo
