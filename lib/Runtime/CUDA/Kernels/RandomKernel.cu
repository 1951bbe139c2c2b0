#include "RandomKernel.h"

#include "Kernel.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace kerf::cuda {
namespace {

constexpr int threads = 256;
/// Enough to fill any GPU. Each thread then writes many elements.
constexpr int64_t maxBlocks = 4096;

/// Every bit of the significand varies, since each that toggles costs power.
template <typename Wide>
__device__ Wide draw(uint64_t counter) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round)
    counter = (counter ^ (counter >> 29)) * odd;
  return Wide(int64_t(counter)) * Wide(0x1p-63);
}

template <typename T>
__global__ void fillRandom(T *to, int64_t count, uint64_t firstCounter) {
  using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
  const int64_t step = int64_t(gridDim.x) * threads;
  for (int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x; i < count; i += step)
    store(to + i, T(draw<Wide>(firstCounter + i)));
}

template <typename T>
cudaError_t launchTyped(void *to, int64_t count, uint32_t seed, cudaStream_t stream) {
  uint64_t firstCounter = (uint64_t(seed) + 1) << 40;
  void *arguments[] = {static_cast<void *>(&to), &count, &firstCounter};
  const int64_t blocks = (count + threads - 1) / threads;
  return cudaLaunchKernel(fillRandom<T>, dim3(blocks < maxBlocks ? blocks : maxBlocks),
                          dim3(threads), arguments, 0, stream);
}

} // namespace

cudaError_t launchFillRandom(cudaDataType type, void *to, int64_t count, uint32_t seed,
                             cudaStream_t stream) {
  switch (type) {
  case CUDA_R_16F:
    return launchTyped<__half>(to, count, seed, stream);
  case CUDA_R_16BF:
    return launchTyped<__nv_bfloat16>(to, count, seed, stream);
  case CUDA_R_32F:
    return launchTyped<float>(to, count, seed, stream);
  case CUDA_R_64F:
    return launchTyped<double>(to, count, seed, stream);
  default:
    return cudaErrorInvalidValue;
  }
}

} // namespace kerf::cuda
