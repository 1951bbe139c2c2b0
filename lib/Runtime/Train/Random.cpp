#include "Random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

// AVX2 alone has no fused multiply-add, so both copies round alike.
#if defined(__x86_64__) && defined(__GLIBC__)
#define KERF_ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define KERF_ALSO_FOR_AVX2
#endif

namespace kerf::rt {

// The C library's log, cos and sqrt take one number at a time. These vectorise, and give the same
// bits whichever library a host has.

/// Of a positive, normal number.
static float logarithm(float x) {
  // x = 2^n m, with m within a factor of sqrt(2) of 1. Then log(m) = 2 atanh((m - 1) / (m + 1)).
  const auto bits = std::bit_cast<int32_t>(x);
  const int32_t n = (bits - std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const auto m = std::bit_cast<float>(bits - n * (1 << 23));
  const float s = (m - 1) / (m + 1), z = s * s;
  return static_cast<float>(n) * std::numbers::ln2_v<float> +
         s * (2 + z * (2.F / 3 + z * (2.F / 5 + z * (2.F / 7 + z * (2.F / 9)))));
}

/// Of up to half a turn either way, as the sine of what it lacks of a quarter.
static float cosine(float turns) {
  const float x = (0.25F - std::abs(turns)) * (2 * std::numbers::pi_v<float>), z = -x * x;
  const float tail = 1.F / 5040 + z * (1.F / 362880 + z * (1.F / 39916800));
  return x * (1 + z * (1.F / 6 + z * (1.F / 120 + z * tail)));
}

/// By Newton's method on the reciprocal, from a guess that halves and negates the exponent.
static float squareRoot(float x) {
  auto inverse = std::bit_cast<float>(0x5f375a86 - (std::bit_cast<int32_t>(x) >> 1));
  for (int round = 0; round < 3; ++round)
    inverse *= 1.5F - 0.5F * x * inverse * inverse;
  return x * inverse;
}

constexpr size_t normalsPerBlock = 64;

/// Box and Muller's transform, with half of the bits for the radius and half for the angle. Short
/// loops overlap their iterations better than one long one would.
KERF_ALSO_FOR_AVX2 static void drawBlock(uint64_t key, uint64_t counter, uint64_t stride,
                                         float *values) {
  std::array<int32_t, normalsPerBlock> forRadius, forAngle;
  for (size_t i = 0; i < normalsPerBlock; ++i) {
    const uint64_t bits = randomBits(key, counter + i * stride);
    forRadius[i] = static_cast<int32_t>(bits >> 33);
    forAngle[i] = static_cast<int32_t>(bits);
  }
  for (size_t i = 0; i < normalsPerBlock; ++i)
    values[i] = 2 * std::abs(logarithm((static_cast<float>(forRadius[i]) + 1) * 0x1p-31F));
  for (size_t i = 0; i < normalsPerBlock; ++i)
    values[i] = squareRoot(values[i]) * cosine(static_cast<float>(forAngle[i]) * 0x1p-32F);
}

void randomNormals(uint64_t key, uint64_t counter, uint64_t stride, std::span<float> values) {
  std::array<float, normalsPerBlock> block;
  for (size_t first = 0; first < values.size(); first += block.size()) {
    drawBlock(key, counter + first * stride, stride, block.data());
    std::copy_n(block.begin(), std::min(block.size(), values.size() - first), &values[first]);
  }
}

int64_t shuffled(uint64_t key, int64_t index, int64_t count) {
  // A Feistel network permutes a range of fewer than 4 * count numbers. Following its cycle until
  // it comes back below `count` permutes those alone.
  constexpr int rounds = 6;
  const int halfWidth = (std::bit_width(static_cast<uint64_t>(count)) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << halfWidth) - 1;
  do {
    uint64_t left = index >> halfWidth, right = index & mask;
    for (int round = 0; round < rounds; ++round) {
      left ^= randomBits(randomBits(key, round), right) & mask;
      std::swap(left, right);
    }
    index = left << halfWidth | right;
  } while (index >= count);
  return index;
}

} // namespace kerf::rt
