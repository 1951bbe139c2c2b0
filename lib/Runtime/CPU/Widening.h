// Loads that turn a vector of any float type but F64 into F32, in registers.

#ifndef KERF_LIB_RUNTIME_CPU_WIDENING_H
#define KERF_LIB_RUNTIME_CPU_WIDENING_H

#include "Vectors.h"

#include "kerf/Formats/DType.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kerf::rt {

inline void widenF16(const char *from, Floats<4> &to) {
  uint16_t halves[4];
  std::memcpy(halves, from, sizeof halves);
  to = Floats<4>{fromF16(halves[0]), fromF16(halves[1]), fromF16(halves[2]), fromF16(halves[3])};
}

#ifdef __x86_64__
// These cannot be KERF_INLINE, since their callers get the instruction set only by being inlined.
[[gnu::target("avx2,f16c")]] inline void widenF16(const char *from, Floats<8> &to) {
  to = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(from)));
}
[[gnu::target("avx512f")]] inline void widenF16(const char *from, Floats<16> &to) {
  to = _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i *>(from)));
}
#endif

template <DType type, int lanes>
struct Widening {
  static constexpr int64_t width = type == DType::F32 ? 4 : 2;

  /// `from` need not be aligned.
  KERF_INLINE static void load(const char *from, Floats<lanes> &to) {
    if constexpr (type == DType::F32) {
      std::memcpy(&to, from, sizeof to);
    } else if constexpr (type == DType::F16) {
      widenF16(from, to);
    } else {
      typename VectorOf<uint16_t, lanes>::Type halves;
      std::memcpy(&halves, from, sizeof halves);
      to = reinterpret_cast<Floats<lanes>>(__builtin_convertvector(halves, Bits<lanes>) << 16);
    }
  }

  /// Reads only `count` elements, which are at most a vector. The other lanes are 0.
  KERF_INLINE static void loadFirst(const char *from, int64_t count, Floats<lanes> &to) {
    char padded[lanes * width] = {};
    std::memcpy(padded, from, count * width);
    load(padded, to);
  }
};

/// Like `withVectors`, for a body of `<DType type, int lanes>`. `type` is F32, BF16 or F16.
void withVectorsOf(DType type, const auto &body) {
  auto run = [&]<DType known>() {
    withVectors([&]<int lanes>() KERF_INLINE { body.template operator()<known, lanes>(); });
  };
  if (type == DType::F32)
    run.template operator()<DType::F32>();
  else if (type == DType::BF16)
    run.template operator()<DType::BF16>();
  else
    run.template operator()<DType::F16>();
}

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_WIDENING_H
