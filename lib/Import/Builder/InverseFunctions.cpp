#include "kerf/Import/InverseFunctions.h"

#include "kerf/Import/Arithmetic.h"

#include <cmath>
#include <numbers>

namespace kerf::nn {

using enum Function;

static Tensor logarithm(const Tensor &x) { return apply(Log, {x}); }
static Tensor squareRoot(const Tensor &x) { return apply(Sqrt, {x}); }

Tensor inverseSine(const Tensor &x) { return apply(Atan2, {x, squareRoot((1 - x) * (1 + x))}); }
Tensor inverseCosine(const Tensor &x) { return apply(Atan2, {squareRoot((1 - x) * (1 + x)), x}); }

Tensor inverseHyperbolicTangent(const Tensor &x) {
  return (apply(Log1p, {x}) - apply(Log1p, {-x})) * 0.5;
}

Tensor hasSignBit(const Tensor &x) {
  if (!x.isFloat())
    return x.fail(x.str() + " does not hold floats");
  const Type bits = IntegerType::get(&x.builder().context(), x.element().getIntOrFloatBitWidth());
  return bitcast(x, bits) < 0;
}

Tensor oddly(const Tensor &x, function_ref<Tensor(const Tensor &)> function) {
  const Tensor isNegative = hasSignBit(x), size = function(where(isNegative, -x, x));
  return where(isNegative, -size, size);
}

/// From here on, 1 is lost beside a square, even in f64.
constexpr double large = 1e9;

Tensor inverseHyperbolicSine(const Tensor &x) {
  return oddly(x, [](const Tensor &size) {
    const Tensor small = where(size > large, 0, size), square = small * small;
    return where(size > large, logarithm(where(size > large, size, 1)) + std::numbers::ln2,
                 apply(Log1p, {small + square / (squareRoot(square + 1) + 1)}));
  });
}

Tensor inverseHyperbolicCosine(const Tensor &x) {
  const Tensor past = where(x > large, 1, x - 1);
  return where(x > large, logarithm(x) + std::numbers::ln2,
               apply(Log1p, {past + squareRoot(past) * squareRoot(past + 2)}));
}

/// A third is not exact as a float, which one step of Newton's method makes up for.
Tensor cubeRoot(const Tensor &x) {
  return oddly(x, [](const Tensor &size) {
    const Tensor root = apply(Pow, {size, 1.0 / 3});
    return where((size > 0) & (size < HUGE_VAL), root - (root - size / root / root) / 3, size);
  });
}

} // namespace kerf::nn
