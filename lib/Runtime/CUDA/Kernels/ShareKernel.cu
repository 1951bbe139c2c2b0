#include "ShareKernel.h"

#include "Kernel.cuh"

namespace kerf::cuda {
namespace {

constexpr int threads = 256;

template <typename T>
__global__ void copyBox(StridedCopy copy) {
  int64_t rest = int64_t(blockIdx.x) * threads + threadIdx.x, from = 0, to = 0;
  if (rest >= copy.count)
    return;
  for (int d = 0; d < copy.numDims; ++d) {
    const int64_t index = rest % copy.dims[d].size;
    rest /= copy.dims[d].size;
    from += index * copy.dims[d].fromStride;
    to += index * copy.dims[d].toStride;
  }
  store(reinterpret_cast<T *>(copy.to) + to, load(reinterpret_cast<const T *>(copy.from) + from));
}

} // namespace

cudaError_t launchCopy(const StridedCopy &copy, int64_t elementBytes, cudaStream_t stream) {
  auto *kernel = elementBytes == 1   ? &copyBox<uint8_t>
                 : elementBytes == 2 ? &copyBox<uint16_t>
                 : elementBytes == 4 ? &copyBox<uint32_t>
                                     : &copyBox<uint64_t>;
  return launchBlocks<0>(kernel, copy, (copy.count + threads - 1) / threads, 1, threads, stream);
}

} // namespace kerf::cuda
