// The functions of real numbers that take several steps: inverses, logarithms and the normal
// distribution's.
//
// Both sides of a select are computed and differentiated, so each side is given an operand for
// which it is finite.

#include "OperatorTable.h"
#include "kerf/Import/InverseFunctions.h"
#include "kerf/Import/Training.h"

#include <cmath>
#include <numbers>

namespace kerf::pt2 {

using namespace nn;
using enum Function;
using std::numbers::ln2, std::numbers::pi, std::numbers::sqrt2;

static Tensor magnitude(const Tensor &x) { return apply(Abs, {x}); }
static Tensor isInfinite(const Tensor &x) { return equal(magnitude(x), HUGE_VAL); }

/// An operand in the type that PyTorch computes in: f64 if that is the result's, and otherwise f32.
static Tensor realOperand(Node &n, StringRef name = "self") {
  const Type type = n.recorded().type.element.isF64() ? n.model.f64() : n.model.f32();
  const Operand value = n.operand(name);
  return value.number ? n.model.full({}, *value.number, type) : convert(value.tensor, type);
}

Tensor logAddExp(const Tensor &a, const Tensor &b) {
  // Both terms take the same side at a tie, so each operand's slope there is a half.
  const Tensor isFirst = a > b, high = where(isFirst, a, b), low = where(isFirst, b, a);
  return high + apply(Log1p, {apply(Exp, {where(equal(a, b) & isInfinite(a), 0, low - high)})});
}

static Tensor hypotenuse(const Tensor &a, const Tensor &b) {
  const Tensor longer = detach(maximum(magnitude(a), magnitude(b)));
  const Tensor unit = where(longer > 0, longer, 1);
  return where(isInfinite(a) | isInfinite(b), HUGE_VAL,
               unit * apply(Sqrt, {power(a / unit, 2) + power(b / unit, 2)}));
}

/// x * logarithm(y), which is 0 for an x of 0 unless y is NaN. The logarithm is 0 at `root`.
static Tensor timesLogarithm(const Tensor &x, Function logarithm, const Tensor &y, int root) {
  return x * apply(logarithm, {where(equal(x, 0) & ((y <= root - 1) | isInfinite(y)), root, y)});
}

static Tensor entropy(const Tensor &x) {
  return where(x < 0, -HUGE_VAL, -x * apply(Log, {where(x <= 0, 1, x)}));
}

static Tensor logit(Node &n) {
  Tensor x = realOperand(n);
  if (const double eps = n.real("eps", -1); eps >= 0)
    x = where(x < eps, eps, where(x > 1 - eps, 1 - eps, x));
  return apply(Log, {x / (1 - x)});
}

static Tensor sinc(const Tensor &x) {
  const Tensor angle = where(equal(x, 0), 1, x) * pi;
  return where(equal(x, 0), 1, apply(Sin, {angle}) / angle);
}

/// exp(x^2) erfc(x) in f64, by its asymptotic series from before the factors leave the range.
static Tensor scaledErfc(const Tensor &given) {
  constexpr double border = 15;
  const Tensor x = given ? convert(given, given.builder().f64()) : given;
  const Tensor near = where(x > border, 0, x), far = where(x > border, x, border);
  const Tensor step = 0.5 / (far * far);
  Tensor series = 1 - step * 17;
  for (int odd = 15; odd > 0; odd -= 2)
    series = 1 - step * odd * series;
  return where(x > border, series * std::numbers::inv_sqrtpi / far,
               apply(Exp, {near * near}) * apply(Erfc, {near}));
}

static Tensor logNormalDistribution(const Tensor &x) {
  const Tensor isTail = x < -1, tail = where(isTail, x, -1) / -sqrt2;
  return where(isTail, apply(Log, {scaledErfc(tail) / 2}) - tail * tail,
               apply(Log1p, {apply(Erfc, {where(isTail, 0, x) / sqrt2}) / -2}));
}

static Tensor roundToDecimals(Node &n) {
  const int64_t decimals = n.integer("decimals");
  const double scale = std::pow(10.0, std::abs(decimals));
  const Tensor x = realOperand(n);
  return decimals < 0 ? apply(Round, {x / scale}) * scale : apply(Round, {x * scale}) / scale;
}

static Tensor isClose(Node &n) {
  const Tensor a = n.self(), b = n.tensor("other"), error = magnitude(toFloat(a) - toFloat(b));
  const Tensor allowed = magnitude(toFloat(b) * n.real("rtol", 1e-5)) + n.real("atol", 1e-8);
  const Tensor close = equal(a, b) | ((error < HUGE_VAL) & (error <= allowed));
  return n.flag("equal_nan") ? close | (isNan(a) & isNan(b)) : close;
}

static void addFunctionsOfOne(OperatorTable &table) {
  auto add = [&](StringRef names, Tensor (*function)(const Tensor &)) {
    table.addWide(names, [=](Node &n) { return function(realOperand(n)); });
  };
  add("asin", inverseSine);
  add("acos", inverseCosine);
  add("atan", [](const Tensor &x) { return apply(Atan2, {x, 1}); });
  add("asinh", inverseHyperbolicSine);
  add("acosh", inverseHyperbolicCosine);
  add("atanh", inverseHyperbolicTangent);
  add("angle", [](const Tensor &x) { return where(x < 0, pi, where(isNan(x), x, 0)); });
  add("deg2rad", [](const Tensor &x) { return x * (pi / 180); });
  add("rad2deg", [](const Tensor &x) { return x * (180 / pi); });
  add("sinc", sinc);
  add("erfc", [](const Tensor &x) { return apply(Erfc, {x}); });
  add("special_erfcx", scaledErfc);
  add("special_ndtr", [](const Tensor &x) { return apply(Erfc, {x / -sqrt2}) / 2; });
  add("special_log_ndtr", logNormalDistribution);
  add("special_entr", entropy);
  table.addWide("logit", logit);
  table.addWide("round.decimals", roundToDecimals);
  table.add("signbit", [](Node &n) { return hasSignBit(widen(n.self())); });
}

static void addFunctionsOfTwo(OperatorTable &table) {
  auto add = [&](StringRef names, Tensor (*function)(const Tensor &, const Tensor &)) {
    table.addWide(names,
                  [=](Node &n) { return function(realOperand(n), realOperand(n, "other")); });
  };
  add("atan2", [](const Tensor &a, const Tensor &b) { return apply(Atan2, {a, b}); });
  add("hypot", hypotenuse);
  add("ldexp.Tensor", [](const Tensor &a, const Tensor &b) { return a * power(2.0, b); });
  add("logaddexp", logAddExp);
  add("logaddexp2",
      [](const Tensor &a, const Tensor &b) { return logAddExp(a * ln2, b * ln2) / ln2; });
  add("copysign.Tensor copysign.Scalar", [](const Tensor &a, const Tensor &b) {
    return where(hasSignBit(b), -magnitude(a), magnitude(a));
  });
  add("xlogy.Tensor xlogy.Scalar_Self xlogy.Scalar_Other",
      [](const Tensor &x, const Tensor &y) { return timesLogarithm(x, Log, y, 1); });
  add("special_xlog1py",
      [](const Tensor &x, const Tensor &y) { return timesLogarithm(x, Log1p, y, 0); });
  table.add("float_power.Tensor_Tensor float_power.Tensor_Scalar float_power.Scalar",
            [](Node &n) { return power(realOperand(n), realOperand(n, "exponent")); });
  table.add("isclose", isClose);
}

void addSpecialOperators(OperatorTable &table) {
  addFunctionsOfOne(table);
  addFunctionsOfTwo(table);
}

} // namespace kerf::pt2
