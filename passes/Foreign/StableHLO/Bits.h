// What StableHLO defines by the bits of a number: unsigned arithmetic, conversions and rounding.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_BITS_H
#define KERF_PASSES_FOREIGN_STABLEHLO_BITS_H

#include "Views.h"

namespace kerf::hlo {

int64_t widthOf(const Tensor &x);
/// The integer with the bits of `x`.
Tensor bitsOf(const Tensor &x);
/// `magnitude`, negated where `x` has its sign bit, as -0 does.
Tensor withSignOf(const Tensor &magnitude, const Tensor &x);

/// A value whose signed order is the order of `x`. It is its own inverse.
Tensor orderKey(const Tensor &x, bool isUnsigned);
/// An integer in IEEE's total order of the floats.
Tensor totalOrderKey(const Tensor &x);

Tensor zeroExtend(const Tensor &x, Type wider);
/// As i64. An unsigned number that does not fit is the greatest that does.
Tensor toIndex(const Tensor &x, bool isUnsigned);
/// `stablehlo.convert`. Floats saturate at the ends of an integer type, and NaN gives 0.
Tensor convertTo(const Tensor &x, bool isUnsigned, Type declared);
/// Rounds or wraps to a type that is carried in a wider one, and leaves any other alone.
Tensor roundToNarrow(const Tensor &x, Type declared);
/// A change of width adds or removes a last dimension, which starts with the low bits.
Tensor reinterpretAs(const Tensor &x, Type element);
Tensor reducePrecision(const Tensor &x, int64_t exponentBits, int64_t mantissaBits);

/// For integers: a division by zero gives all ones, and leaves the dividend as its remainder.
Tensor quotientOf(const Tensor &a, const Tensor &b, bool isUnsigned);
Tensor remainderOf(const Tensor &a, const Tensor &b, bool isUnsigned);

Tensor countOnes(const Tensor &x);
Tensor countLeadingZeros(const Tensor &x);
Tensor nextAfter(const Tensor &x, const Tensor &target);

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_BITS_H
