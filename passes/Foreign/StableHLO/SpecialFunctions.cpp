// The functions that kerf.elementwise lacks, in terms of those that it has.
//
// Both sides of a select are computed and differentiated, so each side is given an operand for
// which it is finite.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/InverseFunctions.h"

#include <cmath>
#include <numbers>

namespace kerf::hlo {

using enum Function;
using std::numbers::pi;

static Tensor magnitude(const Tensor &x) { return apply(Abs, {x}); }
static Tensor logarithm(const Tensor &x) { return apply(Log, {x}); }
static Tensor squareRoot(const Tensor &x) { return apply(Sqrt, {x}); }
static Tensor asDouble(const Tensor &x) { return x ? convert(x, x.builder().f64()) : x; }

/// The highest power's coefficient comes first.
static Tensor polynomial(const Tensor &x, ArrayRef<double> coefficients) {
  Tensor sum = fullLike(x, coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = sum * x + coefficient;
  return sum;
}

/// By the polynomials of Giles, "Approximating the erfinv function", which XLA uses too, so that
/// normal samples agree. Doubles are then refined by Newton's method.
static Tensor inverseErf(const Tensor &x) {
  const Tensor w = -apply(Log1p, {-x * x}), isCentral = w < 5;
  const Tensor central =
      polynomial(w - 2.5, {2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06,
                           0.00021858087, -0.00125372503, -0.00417768164, 0.246640727, 1.50140941});
  const Tensor tail =
      polynomial(squareRoot(minimum(w, 17)) - 3,
                 {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773,
                  -0.0076224613, 0.00943887047, 1.00167406, 2.83297682});
  Tensor y = where(isCentral, central, tail) * x;
  for (int step = 0; step < (widthOf(x) == 64 ? 5 : 0); ++step) {
    const Tensor rest = apply(Erfc, {magnitude(y)});
    const Tensor miss = where(magnitude(x) < 0.5, x - apply(Erf, {y}),
                              withSignOf(logarithm(rest / (1 - magnitude(x))) * rest, x));
    y = y + miss * apply(Exp, {y * y}) * (std::sqrt(pi) / 2);
  }
  return where(equal(magnitude(x), 1), withSignOf(fullLike(x, HUGE_VAL), x), y);
}

/// The gamma functions use Stirling's series, after this many steps of their recurrence.
constexpr int gammaShift = 12;

/// The angle whose sine and cosine are those of pi x, up to a sign that they share.
static Tensor reducedAngle(const Tensor &x) { return (x - apply(Round, {x})) * pi; }

static Tensor logGamma(const Tensor &input) {
  // From here on no steps are needed, and their product could overflow.
  constexpr double large = 1e9;
  const Tensor x = asDouble(input), reflects = x < 0.5, z = where(reflects, 1 - x, x);
  const Tensor small = where(z > large, 1, z), y = z + where(z > large, 0, fullLike(z, gammaShift));
  Tensor product = small;
  for (int step = 1; step < gammaShift; ++step)
    product = product * (small + step);
  const Tensor series = polynomial(1 / (y * y), {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                                 1.0 / 1260, -1.0 / 360, 1.0 / 12}) /
                        y;
  const Tensor direct = (y - 0.5) * (logarithm(y) - 1) + (std::log(2 * pi) - 1) / 2 + series -
                        logarithm(where(z > large, 1, product));
  const Tensor sine = magnitude(apply(Sin, {reducedAngle(where(reflects, x, 0.5))}));
  return where(equal(magnitude(x), HUGE_VAL), HUGE_VAL,
               where(reflects, std::log(pi) - logarithm(sine) - direct, direct));
}

static Tensor digamma(const Tensor &input) {
  const Tensor x = asDouble(input), reflects = x < 0.5, z = where(reflects, 1 - x, x);
  const Tensor y = z + gammaShift, inverseSquare = 1 / (y * y);
  Tensor direct = logarithm(y) - 0.5 / y -
                  polynomial(inverseSquare, {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252,
                                             -1.0 / 120, 1.0 / 12, 0});
  for (int step = 0; step < gammaShift; ++step)
    direct = direct - 1 / (z + step);
  const Tensor angle = reducedAngle(where(reflects, x, 0.5));
  const Tensor reflected = direct - pi * apply(Cos, {angle}) / apply(Sin, {angle});
  return where(reflects, where(equal(angle, 0), NAN, reflected), direct);
}

/// The sum of (q + k)^-s over k from 0: the first terms, and Euler and Maclaurin's for the rest.
static Tensor zetaOfPositive(const Tensor &s, const Tensor &q) {
  const Tensor end = q + gammaShift;
  Tensor term = apply(Pow, {end, -s}), sum = term * (end / (s - 1) + 0.5);
  for (int step = 0; step < gammaShift; ++step)
    sum = sum + apply(Pow, {q + step, -s});
  term = term * s / end;
  int order = 1;
  for (double divisor :
       {12.0, -720.0, 30240.0, -1209600.0, 47900160.0, -1307674368000.0 / 691, 74724249600.0}) {
    sum = sum + term / divisor;
    term = term * (s + order) * (s + (order + 1)) / (end * end);
    order += 2;
  }
  return sum;
}

/// The terms whose q + k is negative are a difference of two such sums.
static Tensor hurwitzZeta(const Tensor &s, const Tensor &q) {
  const Tensor fraction = q - apply(Floor, {q}), isNegative = q < 0;
  const Tensor mirrored = zetaOfPositive(s, 1 - fraction) - zetaOfPositive(s, 1 + apply(Abs, {q}));
  Tensor sum = zetaOfPositive(s, where(isNegative, fraction, q)) +
               where(isNegative, apply(Pow, {fullLike(s, -1), s}) * mirrored, 0);
  const Tensor isPole = (q <= 0) & equal(fraction, 0);
  sum = where(isPole, where(equal(apply(Rem, {s, 2}), 0), fullLike(s, HUGE_VAL), NAN), sum);
  return where(s < 1, NAN, where(equal(s, 1), HUGE_VAL, sum));
}

static Tensor polygamma(const Tensor &order, const Tensor &x) {
  const Tensor s = maximum(order, 1) + 1;
  const Tensor higher =
      (apply(Rem, {order, 2}) * 2 - 1) * apply(Exp, {logGamma(s)}) * hurwitzZeta(s, x);
  const Tensor isValid = (order >= 0) & equal(order, apply(Floor, {order}));
  return where(isValid, where(equal(order, 0), digamma(x), higher), NAN);
}

/// I1(x) exp(-|x|), by its power series near zero and its asymptotic series elsewhere.
static Tensor scaledBesselI1(const Tensor &x) {
  constexpr double border = 20;
  return nn::oddly(asDouble(x), [&](const Tensor &size) {
    SmallVector<double> near{0.5}, far{1 / std::sqrt(2 * pi)};
    for (int k = 1; k < 40; ++k)
      near.insert(near.begin(), near.front() / (4.0 * k * (k + 1)));
    for (int k = 1; k < 20; ++k)
      far.insert(far.begin(), far.front() * ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k));
    const Tensor low = where(size > border, 0, size), high = where(size > border, size, border);
    return where(size > border, polynomial(1 / high, far) / squareRoot(high),
                 polynomial(low * low, near) * low * apply(Exp, {-low}));
  });
}

void addSpecialFunctions(OperatorTable &table) {
  auto add = [&](StringRef names, Tensor (*function)(const Tensor &)) {
    table.addPointwise(
        names, [function](Node &n) { return convert(function(widen(n.operand(0))), n.element()); });
  };
  add("tan chlo.tan @mhlo.tan", [](const Tensor &x) { return apply(Sin, {x}) / apply(Cos, {x}); });
  add("chlo.atan", [](const Tensor &x) { return apply(Atan2, {x, 1}); });
  add("chlo.asin", nn::inverseSine);
  add("chlo.acos", nn::inverseCosine);
  add("chlo.sinh", hyperbolicSine);
  add("chlo.cosh", hyperbolicCosine);
  add("chlo.asinh", nn::inverseHyperbolicSine);
  add("chlo.acosh", nn::inverseHyperbolicCosine);
  add("chlo.atanh", nn::inverseHyperbolicTangent);
  add("cbrt", nn::cubeRoot);
  add("chlo.erf_inv", inverseErf);
  add("chlo.lgamma", logGamma);
  add("chlo.digamma", digamma);
  add("chlo.bessel_i1e", scaledBesselI1);
  for (auto [name, function] :
       {std::pair("chlo.zeta", &hurwitzZeta), {"chlo.polygamma", &polygamma}})
    table.addPointwise(name, [function](Node &n) {
      return convert(function(asDouble(n.operand(0)), asDouble(n.operand(1))), n.element());
    });
}

} // namespace kerf::hlo
