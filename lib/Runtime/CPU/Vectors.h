// The runtime is built for any x86-64. Its inner loops are templates over the number of lanes, and
// are compiled once more for AVX2 and for AVX-512:
//
//   withVectors([&]<int lanes>() KERF_INLINE { ... Floats<lanes> ... });

#ifndef KERF_LIB_RUNTIME_CPU_VECTORS_H
#define KERF_LIB_RUNTIME_CPU_VECTORS_H

#include <cstdint>

/// For whatever holds vectors: only by being inlined does it get its caller's instruction set.
#define KERF_INLINE __attribute__((always_inline))

namespace kerf::rt {

constexpr int64_t maxLanes = 16;

template <typename T, int lanes>
struct VectorOf {
  using Type [[gnu::vector_size(lanes * sizeof(T)), gnu::may_alias]] = T;
};
template <int lanes>
using Floats = VectorOf<float, lanes>::Type;
template <int lanes>
using Bits = VectorOf<uint32_t, lanes>::Type;

/// `address` is aligned to the whole vector.
template <int lanes>
KERF_INLINE inline Floats<lanes> &vectorAt(float *address) {
  return *reinterpret_cast<Floats<lanes> *>(address);
}

/// 4, 8 or 16: the most that this processor has. A test may lower it.
int &vectorLanes();

#ifdef __x86_64__
[[gnu::target("avx2,fma,f16c")]] auto withAvx2(const auto &body) {
  return body.template operator()<8>();
}
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma")]] auto withAvx512(const auto &body) {
  return body.template operator()<16>();
}
#endif

auto withVectors(const auto &body) {
#ifdef __x86_64__
  if (vectorLanes() > 4)
    return vectorLanes() == 16 ? withAvx512(body) : withAvx2(body);
#endif
  return body.template operator()<4>();
}

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_VECTORS_H
