// Elementwise arithmetic, comparisons and logic.

#include "OperatorTable.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <cmath>
#include <numbers>

namespace kerf::pt2 {

using namespace nn;
using enum Function;

static Tensor truth(const Tensor &x) { return x ? convert(x, x.builder().boolean()) : x; }

/// `other`, times `alpha`.
static Operand scaledOperand(Node &n, StringRef name) {
  Operand other = n.operand(name);
  Number alpha = n.number("alpha", 1);
  if (alpha.real() == 1)
    return other;
  if (!other.number)
    return other.tensor * alpha;
  if (alpha.kind() == Number::Kind::Real || other.number->kind() == Number::Kind::Real)
    return alpha.real() * other.number->real();
  return static_cast<int64_t>(static_cast<uint64_t>(alpha.integer()) * other.number->integer());
}

using Combine = Tensor (*)(const Operand &, const Operand &);

/// PyTorch multiplies and divides a 16-bit tensor by a scalar in f32, without rounding the scalar.
static Tensor withExactScalar(const Operand &self, const Operand &other, Combine combine) {
  Type type = resultType({self, other});
  if (!type || !(type.isF16() || type.isBF16()) || other.tensor.rank() > 0)
    return combine(self, other);
  Operand scalar = other.number ? other : convert(other.tensor, self.tensor.builder().f32());
  return convert(combine(widen(convert(self.tensor, type)), scalar), type);
}

/// Kernels hold numbers in f32, so only a tensor of another type would be rounded.
static Tensor scale(Node &n, Combine combine) {
  Tensor self = n.self();
  Operand other = n.operand("other");
  return other.number || other.tensor.element() == self.element()
             ? combine(self, other)
             : withExactScalar(self, other, combine);
}

/// `self` and `other` in their common type, for operators whose result does not simply wrap.
static std::array<Operand, 2> promoted(Node &n) {
  return {n.operandBeside("self", "other"), n.operandBeside("other", "self")};
}

static std::array<Operand, 2> dividendAndDivisor(Node &n) {
  std::array<Operand, 2> operands = promoted(n);
  if (isa_and_present<IntegerType>(resultType(operands)) && operands[1].number &&
      operands[1].number->real() == 0)
    n.fail("it divides integers by zero");
  return operands;
}

static Tensor wholeQuotient(Node &n, bool floors) {
  auto [self, other] = dividendAndDivisor(n);
  if (self.number)
    return n.fail("its first operand is not a tensor");
  Combine truncating = [](const Operand &a, const Operand &b) {
    return truncate(apply(Div, {a, b}));
  };
  return withExactScalar(self, other, floors ? floorDivide : truncating);
}

static Tensor divide(Node &n) {
  StringRef mode = n.choice("rounding_mode", {"", "floor", "trunc"});
  if (mode.empty())
    return scale(n, [](const Operand &a, const Operand &b) { return a / b; });
  return wholeQuotient(n, mode == "floor");
}

static Tensor clampToGiven(Node &n) {
  Tensor x = n.self();
  if (n.has("min"))
    x = maximum(x, n.operandBeside("min", "self"));
  return n.has("max") ? minimum(x, n.operandBeside("max", "self")) : x;
}

/// Each half counts from its own end, so that both ends are exact.
static Tensor interpolate(Node &n) {
  Tensor start = n.self(), end = n.tensor("end"), span = end - start;
  Operand given = n.operand("weight");
  Tensor weight = given.number ? n.model.full({}, *given.number, span.element()) : given.tensor;
  return where(apply(Abs, {weight}) < 0.5, start + span * weight, end - span * (1 - weight));
}

/// In f64, so that the logarithm of a power of the base is a whole number.
static Tensor logarithm(const Tensor &x, double logOfBase) {
  if (!x)
    return x;
  return convert(apply(Log, {convert(x, x.builder().f64())}) / logOfBase, toFloat(x).element());
}

static Tensor replaceNonFinite(Node &n) {
  Tensor x = n.self();
  auto type = dyn_cast_if_present<FloatType>(x.element());
  double largest = type ? APFloat::getLargest(type.getFloatSemantics()).convertToDouble() : 0;
  double nan = n.real("nan", 0), high = n.real("posinf", largest), low = n.real("neginf", -largest);
  if (!type)
    return x;
  Tensor bounded = where(equal(x, HUGE_VAL), high, where(equal(x, -HUGE_VAL), low, x));
  return where(equal(x, x), bounded, nan);
}

static void addUnaryOperators(OperatorTable &table) {
  for (Function function : {Neg, Abs, Exp, Expm1, Log, Log1p, Sqrt, Rsqrt, Tanh, Sigmoid, Erf, Sin,
                            Cos, Floor, Ceil, Round})
    table.add(stringifyFunction(function), [=](Node &n) { return apply(function, {n.self()}); });

  auto add = [&](StringRef names, Tensor (*function)(const Tensor &)) {
    table.add(names, [=](Node &n) { return function(n.self()); });
  };
  add("trunc", nn::truncate);
  add("frac", [](const Tensor &x) { return x - truncate(x); });
  add("square", [](const Tensor &x) { return power(x, 2); });
  add("reciprocal", [](const Tensor &x) { return 1 / x; });
  add("sign",
      [](const Tensor &x) { return convert(where(x > 0, 1, where(x < 0, -1, 0)), x.element()); });
  add("exp2", [](const Tensor &x) { return power(2.0, x); });
  add("log2", [](const Tensor &x) { return logarithm(x, std::numbers::ln2); });
  add("log10", [](const Tensor &x) { return logarithm(x, std::numbers::ln10); });
  table.addWide("tan", [](Node &n) { return apply(Sin, {n.self()}) / apply(Cos, {n.self()}); });
  table.addWide("sinh", [](Node &n) { return hyperbolicSine(n.self()); });
  table.addWide("cosh", [](Node &n) { return hyperbolicCosine(n.self()); });
  add("bitwise_not", [](const Tensor &x) { return ~x; });
  add("logical_not", [](const Tensor &x) { return ~truth(x); });
  add("isnan", isNan);
  add("isposinf", [](const Tensor &x) { return equal(toFloat(x), HUGE_VAL); });
  add("isneginf", [](const Tensor &x) { return equal(toFloat(x), -HUGE_VAL); });
  table.add("isreal",
            [](Node &n) { return n.model.full(n.self().shape(), true, n.model.boolean()); });
  add("isinf", [](const Tensor &x) { return equal(apply(Abs, {toFloat(x)}), HUGE_VAL); });
  add("isfinite", [](const Tensor &x) { return apply(Abs, {toFloat(x)}) < HUGE_VAL; });
  table.add("nan_to_num", replaceNonFinite);
}

static void addBinaryOperators(OperatorTable &table) {
  auto add = [&](StringRef names, Function function) {
    table.add(names, [=](Node &n) { return nn::apply(function, promoted(n)); });
  };
  auto withScalar = [](StringRef name) {
    return llvm::formatv("{0}.Tensor {0}.Scalar", name).str();
  };
  for (Function function : {Eq, Ne, Lt, Le, Gt, Ge})
    add(withScalar(stringifyFunction(function)), function);
  for (Function function : {And, Or, Xor}) {
    std::string name = stringifyFunction(function).str();
    add(withScalar("bitwise_" + name) + " " + withScalar("__" + name + "__"), function);
    table.add("logical_" + name, [=](Node &n) {
      return apply(function, {truth(n.self()), truth(n.tensor("other"))});
    });
  }
  table.add("mul.Tensor mul.Scalar multiply.Tensor", [](Node &n) {
    return scale(n, [](const Operand &a, const Operand &b) { return a * b; });
  });
  table.add("fmod.Tensor fmod.Scalar",
            [](Node &n) { return nn::apply(Rem, dividendAndDivisor(n)); });
  add("maximum max.other", Max);
  add("minimum min.other", Min);
  for (Function keeps : {Ge, Le})
    table.add(keeps == Ge ? "fmax" : "fmin", [=](Node &n) {
      const Tensor a = n.self(), b = n.tensor("other");
      return where(apply(keeps, {a, b}) | isNan(b), a, b);
    });
  table.add("heaviside", [](Node &n) {
    return where(equal(n.self(), 0), n.tensor("values"), convert(n.self() > 0, n.self().element()));
  });

  table.add("add.Tensor add.Scalar", [](Node &n) { return n.self() + scaledOperand(n, "other"); });
  table.add("sub.Tensor sub.Scalar subtract.Tensor",
            [](Node &n) { return n.self() - scaledOperand(n, "other"); });
  table.add("rsub.Tensor rsub.Scalar",
            [](Node &n) { return n.operand("other") - scaledOperand(n, "self"); });
  table.add(
      "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode divide.Tensor true_divide.Tensor",
      divide);
  table.add("floor_divide floor_divide_.Tensor",
            [](Node &n) { return wholeQuotient(n, /*floors=*/true); });
  table.add("remainder.Tensor remainder.Scalar",
            [](Node &n) { return std::apply(modulo, dividendAndDivisor(n)); });
  table.add("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar pow_.Tensor",
            [](Node &n) { return power(n.operand("self"), n.operandBeside("exponent", "self")); });
}

void addArithmeticOperators(OperatorTable &table) {
  addUnaryOperators(table);
  addBinaryOperators(table);
  table.add("clamp clamp.Tensor clip clamp_min clamp_max clamp_min.Tensor clamp_max.Tensor",
            clampToGiven);
  table.add("where.self where.ScalarSelf where.ScalarOther where.Scalar", [](Node &n) {
    return where(truth(n.tensor("condition")), n.operand("self"), n.operand("other"));
  });
  table.add("masked_fill.Scalar masked_fill.Tensor", [](Node &n) {
    Tensor self = n.self();
    Operand value = n.operand("value");
    Tensor fill = value.number ? n.model.full(self.shape(), *value.number, self.element())
                               : convert(value.tensor, self.element());
    return where(n.tensor("mask"), fill, self);
  });
  table.addWide("lerp.Scalar lerp.Tensor", interpolate);
  table.addWide("addcmul", [](Node &n) {
    return n.self() + n.tensor("tensor1") * n.tensor("tensor2") * n.number("value", 1);
  });
  table.addWide("addcdiv", [](Node &n) {
    return n.self() + n.tensor("tensor1") / n.tensor("tensor2") * n.number("value", 1);
  });
}

} // namespace kerf::pt2
