#ifndef KERF_LIB_RUNTIME_CPU_EXPONENTIAL_H
#define KERF_LIB_RUNTIME_CPU_EXPONENTIAL_H

#include "Vectors.h"

#include "kerf/Runtime/ExpSeries.h"

namespace kerf::rt {

/// x = exp(x), for an x that is not much above 0.
template <int lanes>
KERF_INLINE inline void exponentiate(Floats<lanes> &x) {
  // With the exponent's bias, the low bits of `rounded` are those of 2^n.
  constexpr float rounder = exp_series::rounder + 127;
  constexpr float underflow = -87;
  const auto vanishes = x < underflow;
  // Arithmetic that ends in a subnormal is slow.
  x = vanishes ? Floats<lanes>{} : x;
  Floats<lanes> rounded = x * std::numbers::log2e_v<float> + rounder;
  Floats<lanes> n = rounded - rounder;
  Floats<lanes> r = x - n * exp_series::ln2High - n * exp_series::ln2Low;
  Floats<lanes> series = Floats<lanes>{} + exp_series::leading;
#pragma GCC unroll 7
  for (float coefficient : exp_series::coefficients)
    series = series * r + coefficient;
  auto power = reinterpret_cast<Floats<lanes>>(reinterpret_cast<Bits<lanes>>(rounded) << 23);
  x = vanishes ? Floats<lanes>{} : series * power;
}

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_EXPONENTIAL_H
