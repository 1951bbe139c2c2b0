// The PTX instructions that move tiles and multiply them on any GPU since compute capability 8.0.
// The emulator has a stand-in for each, under the same name.
//
// A warp holds a matrix in 8 x 8 pieces. Lane l has row l / 4 of each piece, and there the columns
// 2 * (l % 4) and the next: in one register if they have 16 bits, and otherwise in two.

#ifndef KERF_RUNTIME_CUDA_KERNELS_TENSORCORE_CUH
#define KERF_RUNTIME_CUDA_KERNELS_TENSORCORE_CUH

#include "Kernels/Kernel.cuh"

#ifndef __CUDACC__
#include "Emulator/TensorCores.h"
#endif

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace kerf::cuda {

#ifdef __CUDACC__

__device__ inline uint32_t sharedAddress(const void *pointer) {
  return __cvta_generic_to_shared(pointer);
}

/// Starts to copy to shared memory, or to write zeros there without reading the source.
template <int Bytes>
__device__ inline void startCopy(void *shared, const void *global, bool reads) {
  if constexpr (Bytes == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(sharedAddress(shared)),
                 "l"(global), "r"(reads ? 16 : 0));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(sharedAddress(shared)),
                 "l"(global), "r"(reads ? Bytes : 0), "n"(Bytes));
}

/// Waits for this thread's copies. Other threads see them after a barrier.
__device__ inline void awaitCopies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// Loads four pieces of 16-bit elements. Lanes 8 * i to 8 * i + 7 name the rows of piece i.
template <bool Transposes>
__device__ inline void loadPieces(uint32_t (&pieces)[4], const void *row) {
#define KERF_LOAD_PIECES(modifier)                                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];"      \
               : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])                \
               : "r"(sharedAddress(row)))
  if constexpr (Transposes)
    KERF_LOAD_PIECES(".trans");
  else
    KERF_LOAD_PIECES("");
#undef KERF_LOAD_PIECES
}

/// sums += a . b^T, where `a` is 16 x 16 and `b` is 8 x 16. The pieces of each go down the rows
/// first.
template <typename T>
__device__ inline void multiplyPieces(float (&sums)[4], const uint32_t (&a)[4], uint32_t left,
                                      uint32_t right) {
#define KERF_MULTIPLY_PIECES(type)                                                                 \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                               \
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                            \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                 \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(left), "r"(right))
  if constexpr (std::is_same_v<T, __half>)
    KERF_MULTIPLY_PIECES("f16");
  else
    KERF_MULTIPLY_PIECES("bf16");
#undef KERF_MULTIPLY_PIECES
}

/// One instruction, where exp2f takes three more for results below 2^-126.
__device__ inline float powerOfTwo(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}

/// a * b + c, which nvcc would otherwise take apart to add in another order.
__device__ inline uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c) {
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

#else
using emulator::awaitCopies, emulator::loadPieces, emulator::multiplyAdd, emulator::multiplyPieces,
    emulator::powerOfTwo, emulator::startCopy;
#endif

/// Rounds two neighbours into the register that a piece keeps them in.
template <typename T>
__device__ inline uint32_t packPair(float first, float second) {
  auto bitsOf = [](auto pair) {
    uint32_t bits;
    memcpy(&bits, &pair, sizeof bits);
    return bits;
  };
  if constexpr (std::is_same_v<T, __half>)
    return bitsOf(__floats2half2_rn(first, second));
  else
    return bitsOf(__floats2bfloat162_rn(first, second));
}

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_TENSORCORE_CUH
