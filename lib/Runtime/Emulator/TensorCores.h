// Stand-ins for the instructions of CUDA/Kernels/TensorCore.cuh, as a kernel calls them.

#ifndef KERF_RUNTIME_EMULATOR_TENSORCORES_H
#define KERF_RUNTIME_EMULATOR_TENSORCORES_H

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

struct __half; // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

namespace kerf::emulator {

/// The destination is poison until the thread awaits it. A null `global` gives zeros.
void startCopyBytes(void *shared, const void *global, size_t bytes);
void awaitCopies();

void loadFourPieces(uint32_t *pieces, const void *row, bool transposes, int line);
void multiplyHalves(float *sums, const uint32_t *a, const uint32_t *b, bool isF16, int line);

template <int Bytes>
void startCopy(void *shared, const void *global, bool reads) {
  startCopyBytes(shared, reads ? global : nullptr, Bytes);
}

template <bool Transposes>
void loadPieces(uint32_t (&pieces)[4], const void *row, int line = __builtin_LINE()) {
  loadFourPieces(pieces, row, Transposes, line);
}

template <typename T>
void multiplyPieces(float (&sums)[4], const uint32_t (&a)[4], uint32_t left, uint32_t right,
                    int line = __builtin_LINE()) {
  const uint32_t b[] = {left, right};
  multiplyHalves(sums, a, b, std::is_same_v<T, __half>, line);
}

inline uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c) { return a * b + c; }
inline float powerOfTwo(float exponent) { return exponent < -126 ? 0 : std::exp2(exponent); }

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_TENSORCORES_H
