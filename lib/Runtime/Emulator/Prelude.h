// What nvcc builds in, for a host compiler. It is included ahead of each .cu file, unchanged.

#ifndef KERF_RUNTIME_EMULATOR_PRELUDE_H
#define KERF_RUNTIME_EMULATOR_PRELUDE_H

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

// One host thread runs every fiber, so this gives all of a block's threads the same variable.
#define __shared__ thread_local
#define __launch_bounds__(...)
#define KERF_CHECK_ACCESS(address, bytes) ::kerf::emulator::checkAccess(address, bytes)

#include <cuda_runtime.h>

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <utility>

#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace kerf::emulator {

/// Each of these ends the kernel with a fault if the rules of a real GPU are broken.
void checkAccess(const void *address, size_t bytes);
void checkSharedAccess(const void *address, size_t bytes);
void synchronizeBlock(int line);
uint64_t shuffleBits(unsigned mask, uint64_t bits, unsigned sourceLane, int line);
unsigned laneInWarp();

/// Once the whole warp has come here, `instruction` runs once, with each lane's `operands`.
using WarpInstruction = void (*)(void *const *operands);
void runForWarp(WarpInstruction instruction, void *operands, int line);

template <typename T>
T shuffle(unsigned mask, T value, unsigned sourceLane, int line) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = shuffleBits(mask, bits, sourceLane, line);
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// What the real runtime learns about a kernel from nvcc.
struct KernelFunction {
  void *address;
  void (*call)(void *address, void **arguments);
  const size_t *parameterBytes; ///< Ends in 0.
};

cudaError_t launchKernel(KernelFunction kernel, dim3 grid, dim3 block, void **arguments,
                         size_t sharedBytes, cudaStream_t stream);

template <typename... Parameters, size_t... Index>
void callKernel(void *address, void **arguments, std::index_sequence<Index...>) {
  reinterpret_cast<void (*)(Parameters...)>(address)(
      *static_cast<Parameters *>(arguments[Index])...);
}

} // namespace kerf::emulator

inline void __syncthreads(int line = __builtin_LINE()) { kerf::emulator::synchronizeBlock(line); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32, int line = __builtin_LINE()) {
  const unsigned lane = kerf::emulator::laneInWarp();
  return kerf::emulator::shuffle(mask, value, lane / width * width + source % width, line);
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = 32,
                 int line = __builtin_LINE()) {
  const unsigned lane = kerf::emulator::laneInWarp();
  return kerf::emulator::shuffle(mask, value, lane % width < distance ? lane : lane - distance,
                                 line);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32, int line = __builtin_LINE()) {
  const unsigned lane = kerf::emulator::laneInWarp(), other = lane ^ bits;
  return kerf::emulator::shuffle(mask, value, other / width > lane / width ? lane : other, line);
}

/// More specialised than the overload in cuda_runtime.h, which forgets the parameters' types.
template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t sharedBytes, cudaStream_t stream) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  static constexpr size_t parameterBytes[] = {sizeof(Parameters)..., 0};
  auto call = [](void *address, void **values) {
    kerf::emulator::callKernel<Parameters...>(address, values,
                                              std::index_sequence_for<Parameters...>());
  };
  return kerf::emulator::launchKernel({reinterpret_cast<void *>(kernel), call, parameterBytes},
                                      grid, block, arguments, sharedBytes, stream);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif // KERF_RUNTIME_EMULATOR_PRELUDE_H
