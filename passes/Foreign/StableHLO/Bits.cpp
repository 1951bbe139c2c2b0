#include "Bits.h"

#include "kerf/Import/Reductions.h"
#include "kerf/Import/Training.h"

#include <cmath>

namespace kerf::hlo {

using enum Function;

static int64_t lowBits(int64_t count) { return llvm::maskTrailingOnes<uint64_t>(count); }

int64_t widthOf(const Tensor &x) { return x ? x.element().getIntOrFloatBitWidth() : 32; }

Tensor bitsOf(const Tensor &x) {
  return x.isFloat() ? bitcast(x, IntegerType::get(&x.builder().context(), widthOf(x))) : x;
}

Tensor withSignOf(const Tensor &magnitude, const Tensor &x) {
  return where(bitsOf(x) < 0, -magnitude, magnitude);
}

Tensor orderKey(const Tensor &x, bool isUnsigned) {
  return isUnsigned ? apply(Xor, {x, llvm::minIntN(widthOf(x))}) : x;
}

Tensor totalOrderKey(const Tensor &x) {
  Tensor bits = bitsOf(x);
  return where(bits < 0, apply(Xor, {bits, lowBits(widthOf(x) - 1)}), bits);
}

Tensor zeroExtend(const Tensor &x, Type wider) {
  Tensor wide = convert(x, wider);
  return widthOf(wide) > widthOf(x) && !x.isBool() ? wide & lowBits(widthOf(x)) : wide;
}

Tensor toIndex(const Tensor &x, bool isUnsigned) {
  if (!x || x.isFloat() || x.isBool())
    return x.fail("an index must hold integers, but is " + x.str());
  const Core core = coreOf(x);
  Tensor index = (isUnsigned ? zeroExtend : convert)(core.tensor, x.builder().i64());
  if (isUnsigned && widthOf(x) == 64)
    index = where(index < 0, INT64_MAX, index);
  return expand({numberOf(x) ? foldSplats(index) : index, core.dims}, x.shape());
}

static Tensor saturate(const Tensor &input, IntegerType type) {
  const Tensor x = widen(input);
  const int digits = type.getWidth() - (type.isUnsigned() ? 0 : 1);
  const double end = std::ldexp(1, digits), low = type.isUnsigned() ? 0 : -end;
  Tensor inside = where((x >= low) & (x < end), x, where(x < low, fullLike(x, low), 0));
  if (digits == 64)
    inside = where(inside >= 0x1p63, inside - 0x1p64, inside);
  return where(x >= end, lowBits(digits), convert(inside, carrierOf(type)));
}

Tensor convertTo(const Tensor &x, bool isUnsigned, Type declared) {
  const Type element = carrierOf(declared);
  if (!x || element.isInteger(1) || (!isUnsigned && !x.isFloat()))
    return convert(x, element);
  if (auto integer = dyn_cast<IntegerType>(declared))
    return x.isFloat() ? saturate(x, integer) : zeroExtend(x, element);
  if (x.isFloat() || widthOf(x) < 64)
    return convert(x.isFloat() ? x : zeroExtend(x, x.builder().i64()), element);
  // The bit that halving loses still decides a tie in the rounding.
  const Type wide = element.isF64() ? element : x.builder().f32();
  return convert(where(x < 0, convert(apply(Ushr, {x, 1}) | (x & 1), wide) * 2, convert(x, wide)),
                 element);
}

/// The value of `rounded`, with the gradient of `x`, which is how JAX differentiates a rounding.
static Tensor withGradientOf(const Tensor &rounded, const Tensor &x) {
  return detach(rounded) - where(apply(Abs, {x}) < HUGE_VAL, detach(x) - x, 0);
}

Tensor roundToNarrow(const Tensor &x, Type declared) {
  if (!x || !isNarrow(declared) || x.element() != carrierOf(declared))
    return x;
  if (const int64_t width = declared.getIntOrFloatBitWidth(); !x.isFloat())
    return apply(declared.isUnsignedInteger() ? Ushr : Shr,
                 {apply(Shl, {x, 8 - width}), 8 - width});

  const llvm::fltSemantics &format = cast<FloatType>(declared).getFloatSemantics();
  const double least = APFloat::getSmallestNormalized(format).convertToDouble();
  const double largest = APFloat::getLargest(format).convertToDouble();
  const Tensor binade = bitcast(bitsOf(x) & 0x7f800000, x.element());
  const Tensor unit = clamp(binade, least, largest * 2 > 0x1p127 ? 0x1p127 : largest * 2) *
                      std::ldexp(1, 1 - int(APFloat::semanticsPrecision(format)));
  Tensor rounded = apply(Round, {x / unit}) * unit;
  const double past = APFloat::semanticsHasInf(format)   ? HUGE_VAL
                      : APFloat::semanticsHasNaN(format) ? NAN
                                                         : largest;
  rounded = where(apply(Abs, {rounded}) > largest, withSignOf(fullLike(x, past), x), rounded);
  if (!APFloat::semanticsHasSignedRepr(format))
    rounded = where(x > 0, maximum(rounded, least), NAN);
  else if (!APFloat::getZero(format, /*Negative=*/true).isNegative())
    rounded = where(equal(rounded, 0), 0, rounded);
  return withGradientOf(rounded, x);
}

Tensor reinterpretAs(const Tensor &x, Type element) {
  const int64_t from = widthOf(x), to = element.getIntOrFloatBitWidth();
  if (!x || from == to)
    return bitcast(x, element);
  const Type integer = IntegerType::get(element.getContext(), to);
  Tensor bits = bitsOf(x);
  if (to > from) {
    if (x.rank() == 0 || x.size(-1) * from != to)
      return x.fail("the last dimension of " + x.str() + " does not fill one element");
    Tensor counts = convert(placesAlong(x, -1) * from, integer);
    return bitcast(sum(apply(Shl, {zeroExtend(bits, integer), counts}), -1), element);
  }
  Shape shape = x.shape();
  shape.push_back(from / to);
  bits = expand({bits, x.allDims()}, shape);
  bits = apply(Ushr, {bits, convert(placesAlong(bits, -1) * to, bits.element())});
  return bitcast(convert(to == 1 ? bits & 1 : bits, integer), element);
}

Tensor reducePrecision(const Tensor &x, int64_t exponentBits, int64_t mantissaBits) {
  if (!x.isFloat() || exponentBits < 1 || mantissaBits < 0)
    return x.fail("it needs floats, and an exponent of at least one bit");
  const int64_t mantissa = cast<FloatType>(x.element()).getFPMantissaWidth() - 1;
  const int64_t exponent = widthOf(x) - 1 - mantissa;
  if (mantissaBits >= mantissa && exponentBits >= exponent)
    return x;
  Tensor bits = bitsOf(x);
  if (const int64_t dropped = mantissa - mantissaBits; dropped > 0)
    bits = (bits + lowBits(dropped - 1) + (apply(Ushr, {bits, dropped}) & 1)) & ~lowBits(dropped);
  if (exponentBits < exponent) {
    const int64_t bias = lowBits(exponent - 1), reach = lowBits(exponentBits - 1);
    const int64_t infinity = lowBits(exponent) << mantissa;
    const Tensor field = bits & infinity, zero = bits & llvm::minIntN(widthOf(x));
    bits = where(field > ((bias + reach) << mantissa), zero | infinity, bits);
    bits = where(field <= ((bias - reach) << mantissa), zero, bits);
  }
  return withGradientOf(where(notEqual(x, x), x, bitcast(bits, x.element())), x);
}

static Tensor divideUnsigned(const Tensor &a, const Tensor &b) {
  if (!a)
    return a;
  if (const Type wide = a.builder().i64(); widthOf(a) < 64) {
    Tensor divisor = zeroExtend(b, wide);
    return convert(apply(Div, {zeroExtend(a, wide), numberOf(b) ? foldSplats(divisor) : divisor}),
                   a.element());
  }
  // Half of `a` is not negative, and twice its quotient is at most 1 short.
  const Tensor low = where(b < 0, 0, apply(Div, {apply(Ushr, {a, 1}), b}) * 2);
  return where(orderKey(a - low * b, true) >= orderKey(b, true), low + 1, low);
}

static Tensor unlessByZero(const Tensor &divisor, const Operand &byZero, const Tensor &result) {
  const std::optional<Number> known = numberOf(divisor);
  return known && known->integer() != 0 ? result : where(equal(divisor, 0), byZero, result);
}

Tensor quotientOf(const Tensor &a, const Tensor &b, bool isUnsigned) {
  if (a.isFloat())
    return a / b;
  return unlessByZero(b, -1, isUnsigned ? divideUnsigned(a, b) : apply(Div, {a, b}));
}

Tensor remainderOf(const Tensor &a, const Tensor &b, bool isUnsigned) {
  if (isUnsigned)
    return a - divideUnsigned(a, b) * b;
  return a.isFloat() ? apply(Rem, {a, b}) : unlessByZero(b, a, apply(Rem, {a, b}));
}

/// Adds neighbouring fields of 1, 2 and 4 bits. The product then sums the bytes into the top one.
Tensor countOnes(const Tensor &x) {
  constexpr int64_t eachByte = 0x0101010101010101;
  Tensor counts = x;
  for (auto [bits, mask] : {std::pair(1, 0x55), {2, 0x33}, {4, 0x0f}})
    counts = (counts & (mask * eachByte)) + (apply(Ushr, {counts, bits}) & (mask * eachByte));
  return apply(Ushr, {counts * eachByte, widthOf(x) - 8});
}

Tensor countLeadingZeros(const Tensor &x) {
  Tensor smeared = x;
  for (int64_t bits = 1; bits < widthOf(x); bits *= 2)
    smeared = smeared | apply(Ushr, {smeared, bits});
  return countOnes(~smeared);
}

Tensor nextAfter(const Tensor &x, const Tensor &target) {
  const Tensor bits = bitsOf(x);
  const Tensor stepped = where(equal(x < target, x > 0), bits + 1, bits - 1);
  const Tensor least = (bitsOf(target) & llvm::minIntN(widthOf(x))) | 1;
  const Tensor next = bitcast(where(equal(x, 0), least, stepped), x.element());
  return where((x < target) | (x > target), next, where(notEqual(x, x), x, target));
}

} // namespace kerf::hlo
