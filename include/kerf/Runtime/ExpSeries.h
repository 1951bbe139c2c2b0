// The constants of the CPU target's f32 exp, which its generated kernels and its attention share.
//
// exp(x) = 2^n exp(r), where n is x / ln(2) rounded, so that |r| <= ln(2) / 2.

#ifndef KERF_RUNTIME_EXPSERIES_H
#define KERF_RUNTIME_EXPSERIES_H

#include <array>
#include <numbers>

namespace kerf::rt::exp_series {

/// Adding this rounds a float to a whole number, which is left in the sum's low bits.
constexpr float rounder = 0x1.8p23F;

/// ln(2) in two parts. The first has so few bits that its product with n is exact.
constexpr float ln2High = 0x1.62ep-1F, ln2Low = std::numbers::ln2 - ln2High;

/// Taylor's series of exp(r) in Horner's order: `leading` is the coefficient of r^7.
constexpr float leading = 1.F / 5040;
constexpr std::array coefficients = {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2, 1.F, 1.F};

} // namespace kerf::rt::exp_series

#endif // KERF_RUNTIME_EXPSERIES_H
