// A process may drive several emulated GPUs, each from one thread at a time.

#ifndef KERF_RUNTIME_EMULATOR_PERGPU_H
#define KERF_RUNTIME_EMULATOR_PERGPU_H

#include <array>

namespace kerf::emulator {

constexpr int maxGpus = 512;

/// The calling thread's, as cudaSetDevice chooses it.
int &currentGpu();

template <typename State>
struct PerGpu {
  State *operator->() { return &all[currentGpu()]; }
  std::array<State, maxGpus> all = {};
};

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_PERGPU_H
