#include "ConvertKernel.h"

#include "Kernel.cuh"

namespace kerf::cuda {
namespace {

constexpr int threads = 256;

template <typename From, typename To>
__global__ void convert(const From *from, To *to, int64_t count) {
  const int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x;
  if (i < count)
    store(to + i, To(load(from + i)));
}

template <typename From, typename To>
cudaError_t launchTyped(const From *from, To *to, int64_t count, cudaStream_t stream) {
  void *arguments[] = {static_cast<void *>(&from), static_cast<void *>(&to), &count};
  return cudaLaunchKernel(convert<From, To>, dim3((count + threads - 1) / threads), dim3(threads),
                          arguments, 0, stream);
}

} // namespace

cudaError_t launchConvert(const int16_t *from, int32_t *to, int64_t count, cudaStream_t stream) {
  return launchTyped(from, to, count, stream);
}

cudaError_t launchConvert(const int32_t *from, int16_t *to, int64_t count, cudaStream_t stream) {
  return launchTyped(from, to, count, stream);
}

} // namespace kerf::cuda
