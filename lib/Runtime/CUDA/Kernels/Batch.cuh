// How a block of a batch kernel finds the launch that it is a part of.

#ifndef KERF_RUNTIME_CUDA_KERNELS_BATCH_CUH
#define KERF_RUNTIME_CUDA_KERNELS_BATCH_CUH

#include "Kernel.cuh"

#include "kerf-c/Program.h"

/// The code of a kernel that several kernels run. A host compiler need not copy it for each.
#ifdef __CUDACC__
#define KERF_KERNEL_BODY __device__ __forceinline__ void
#else
#define KERF_KERNEL_BODY static void
#endif

namespace kerf::cuda {

class BatchEntry {
public:
  __device__ explicit BatchEntry(const KerfBatchTable &table)
      : words(table.words + load(table.words + (blockIdx.x >> table.shift))) {
    while (blockIdx.x >= load(words + KerfEntryEndBlock))
      words += table.entryWords;
  }

  __device__ unsigned member() const { return load(words + KerfEntryMember); }
  /// Counted from the launch's first.
  __device__ unsigned block() const { return blockIdx.x - load(words + KerfEntryFirstBlock); }
  template <typename T, typename Byte>
  __device__ T *buffer(Byte *arena, int index) const {
    return reinterpret_cast<T *>(arena +
                                 size_t{KERF_OFFSET_UNIT} * load(words + KerfEntryOffsets + index));
  }

private:
  const uint32_t *words;
};

/// The `launch` of a KerfBatch. The kernel gets the arena twice: for the buffers that the batch
/// only reads, and for the others. Only a restricted parameter lets nvcc move loads ahead of
/// stores.
template <auto Kernel, unsigned Threads, size_t SharedBytes>
int launchBatch(KerfBatchTable table, char *arena, uint32_t blocks, void *stream) {
  void *arguments[] = {&table, static_cast<void *>(&arena), static_cast<void *>(&arena)};
  return cudaLaunchKernel(Kernel, dim3(blocks), dim3(Threads), arguments, SharedBytes,
                          static_cast<cudaStream_t>(stream));
}

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_BATCH_CUH
