#include "Complex.h"

#include "Bits.h"
#include "Node.h"

#include <cmath>

namespace kerf::hlo {

using enum Function;

Complex times(const Complex &a, const Complex &b) {
  const Tensors products{a.real * b.real, a.imaginary * b.imaginary, a.real * b.imaginary,
                         a.imaginary * b.real};
  return {products[0] - products[1], products[2] + products[3]};
}

Complex conjugate(const Complex &z) { return {z.real, -z.imaginary}; }

Complex rotation(const Tensor &angle) { return {apply(Cos, {angle}), apply(Sin, {angle})}; }

static Complex scaled(const Complex &z, const Tensor &factor) {
  return {z.real * factor, z.imaginary * factor};
}

static Complex either(const Tensor &condition, const Complex &ifTrue, const Complex &ifFalse) {
  return {where(condition, ifTrue.real, ifFalse.real),
          where(condition, ifTrue.imaginary, ifFalse.imaginary)};
}

static Complex constantLike(const Complex &z, double real) {
  return {fullLike(z.real, real), fullLike(z.real, 0)};
}

static Tensor isZero(const Complex &z) { return equal(z.real, 0) & equal(z.imaginary, 0); }

/// What to divide by, so that the squares of the halves neither overflow nor vanish.
static Tensor unitOf(const Complex &z) {
  const Tensor size = maximum(apply(Abs, {z.real}), apply(Abs, {z.imaginary}));
  return where((size > 0) & (size < HUGE_VAL), size, 1);
}

static Tensor squaredNorm(const Complex &z) { return z.real * z.real + z.imaginary * z.imaginary; }

static Tensor modulus(const Complex &z) {
  const Tensor unit = unitOf(z);
  return apply(Sqrt, {squaredNorm({z.real / unit, z.imaginary / unit})}) * unit;
}

static Complex over(const Complex &a, const Complex &b) {
  const Tensor unit = unitOf(b);
  const Complex small{b.real / unit, b.imaginary / unit};
  const Tensor divisor = squaredNorm(small);
  return either(
      isZero(b), {a.real / b.real, a.imaginary / b.real},
      onHalves(times(a, conjugate(small)), [&](const Tensor &x) { return x / divisor / unit; }));
}

static Complex exponential(const Complex &z) {
  const Complex result = scaled(rotation(z.imaginary), apply(Exp, {z.real}));
  return {result.real, where(equal(z.imaginary, 0), z.imaginary, result.imaginary)};
}

static Complex exponentialLessOne(const Complex &z) {
  const Tensor sine = apply(Sin, {z.imaginary * 0.5});
  return {apply(Expm1, {z.real}) * apply(Cos, {z.imaginary}) - sine * sine * 2,
          exponential(z).imaginary};
}

static Complex logarithm(const Complex &z) {
  return {apply(Log, {modulus(z)}), apply(Atan2, {z.imaginary, z.real})};
}

static Complex logarithmOfOneMore(const Complex &z) {
  const Complex plain = logarithm({z.real + 1, z.imaginary});
  return {
      where(squaredNorm(z) < 0.25, apply(Log1p, {z.real * 2 + squaredNorm(z)}) * 0.5, plain.real),
      plain.imaginary};
}

/// The greater half of the root is found first, since the other would cancel.
static Complex squareRoot(const Complex &z) {
  const Tensor greater = apply(Sqrt, {modulus(z) * 0.5 + apply(Abs, {z.real}) * 0.5});
  const Tensor lesser = z.imaginary / where(isZero(z), 1, greater * 2);
  return either(z.real < 0, {apply(Abs, {lesser}), withSignOf(greater, z.imaginary)},
                {greater, lesser});
}

static Complex sine(const Complex &z) {
  const Complex turn = rotation(z.real);
  return {turn.imaginary * hyperbolicCosine(z.imaginary), turn.real * hyperbolicSine(z.imaginary)};
}

static Complex cosine(const Complex &z) {
  const Complex turn = rotation(z.real);
  return {turn.real * hyperbolicCosine(z.imaginary), -turn.imaginary * hyperbolicSine(z.imaginary)};
}

static Complex hyperbolicTangent(const Complex &z) {
  const Tensor a = apply(Tanh, {z.real});
  const Complex turn = rotation(z.imaginary);
  return over({a * turn.real, turn.imaginary}, {turn.real, a * turn.imaginary});
}

static Complex swapped(const Complex &z) { return {z.imaginary, z.real}; }

static Complex toThePower(Node &n) {
  const Complex base = n.complex(0), exponent = n.complex(1);
  const Complex ofZero = either(exponent.real > 0, constantLike(base, 0), constantLike(base, NAN));
  return either(isZero(exponent), constantLike(base, 1),
                either(isZero(base), ofZero, exponential(times(exponent, logarithm(base)))));
}

/// The order is that of the real parts, and then of the imaginary ones.
static Tensor holds(Function comparison, const Complex &a, const Complex &b) {
  return where(equal(a.real, b.real), apply(comparison, {a.imaginary, b.imaginary}),
               apply(comparison, {a.real, b.real}));
}

static Results convertComplex(Node &n) {
  if (n.results.empty())
    return {};
  const Complex z = onHalves(n.complex(0), [&](const Tensor &x) {
    return convertTo(x, n.isUnsigned(), n.results[0].declared);
  });
  return n.results.size() == 2 ? Results(z) : z.real;
}

void addComplexOperators(OperatorTable &table) {
  table.addPointwise(
      "complex", [](Node &n) { return Complex{n.operand(0), n.operand(1)}; }, Halves::Together);
  table.addPointwise("real", [](Node &n) { return n.complex(0).real; }, Halves::Together);
  table.addPointwise("imag", [](Node &n) { return n.complex(0).imaginary; }, Halves::Together);
  table.addPointwise("chlo.conj", [](Node &n) { return n.operand(0); });

  auto add = [&](StringRef names, Complex (*function)(const Complex &)) {
    table.addComplex(names, [function](Node &n) { return function(n.complex(0)); });
  };
  add("chlo.conj", conjugate);
  add("chlo.square", [](const Complex &z) { return times(z, z); });
  add("exponential", exponential);
  add("exponential_minus_one", exponentialLessOne);
  add("log", logarithm);
  add("log_plus_one", logarithmOfOneMore);
  add("sqrt", squareRoot);
  add("rsqrt", [](const Complex &z) { return over(constantLike(z, 1), squareRoot(z)); });
  add("sine", sine);
  add("cosine", cosine);
  add("tanh", hyperbolicTangent);
  add("tan chlo.tan", [](const Complex &z) { return swapped(hyperbolicTangent(swapped(z))); });
  add("chlo.sinh", [](const Complex &z) { return swapped(sine(swapped(z))); });
  add("chlo.cosh", [](const Complex &z) { return conjugate(cosine(swapped(z))); });
  add("logistic", [](const Complex &z) {
    const Complex half = hyperbolicTangent({z.real * 0.5, z.imaginary * 0.5});
    return Complex{half.real * 0.5 + 0.5, half.imaginary * 0.5};
  });
  add("sign", [](const Complex &z) { return scaled(z, 1 / where(isZero(z), 1, modulus(z))); });

  table.addComplex("abs", [](Node &n) { return modulus(n.complex(0)); });
  table.addComplex("multiply", [](Node &n) { return times(n.complex(0), n.complex(1)); });
  table.addComplex("divide", [](Node &n) { return over(n.complex(0), n.complex(1)); });
  table.addComplex("power", toThePower);
  table.addComplex("convert", convertComplex);
  table.addComplex("compare",
                   [](Node &n) { return holds(n.comparison(), n.complex(0), n.complex(1)); });
  for (auto [name, beats] : {std::pair("maximum", Gt), {"minimum", Lt}})
    table.addComplex(name, [beats](Node &n) {
      return either(holds(beats, n.complex(0), n.complex(1)), n.complex(0), n.complex(1));
    });
}

} // namespace kerf::hlo
