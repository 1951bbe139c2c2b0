// What a test can set and see of the stand-in for cuBLASLt.

#ifndef KERF_RUNTIME_EMULATOR_BLAS_H
#define KERF_RUNTIME_EMULATOR_BLAS_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kerf::emulator {

struct Blas {
  /// The heuristic offers an algorithm for each entry, which adds that many hours to the clock of
  /// events. They all compute the same. With only one, a program has nothing to time.
  std::vector<int> hours = {0};
  bool offersBias = true;
  size_t version = 130000;

  int64_t products = 0; ///< How many have been issued.
  uint32_t lastAlgorithm = 0;
  bool lastHadBias = false;
};

Blas &blas();

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_BLAS_H
