// What every kernel is written with: memory accesses, scalar functions and the launch.
//
// Device code is C++17, because CMake 3.25.1 cannot ask nvcc for C++20.

#ifndef KERF_RUNTIME_CUDA_KERNELS_KERNEL_CUH
#define KERF_RUNTIME_CUDA_KERNELS_KERNEL_CUH

#include <cuda_runtime.h>

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>

// The emulator defines this to check each access to global memory.
#ifndef KERF_CHECK_ACCESS
#define KERF_CHECK_ACCESS(address, bytes)
#endif

/// The block's dynamic shared memory. Kernels use no other, so the emulator can poison all of it.
/// Hopper's swizzled tiles need this alignment.
extern __shared__ __align__(1024) uint4 kerfSharedMemory[];

namespace kerf::cuda {

template <typename T>
__device__ inline T *sharedMemory() {
  return reinterpret_cast<T *>(kerfSharedMemory);
}

/// Adjacent elements that one thread moves together.
template <typename T, int Width>
struct Run {
  T elements[Width];
  __device__ T &operator[](int i) { return elements[i]; }
  __device__ const T &operator[](int i) const { return elements[i]; }
};

/// The widest type, up to 16 bytes, that one instruction moves of a run of `Bytes`.
template <size_t Bytes>
using Word = std::conditional_t<
    Bytes >= 16, uint4,
    std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;

template <typename T>
__device__ inline T load(const T *address) {
  KERF_CHECK_ACCESS(address, sizeof(T));
  return *address;
}

template <typename T>
__device__ inline void store(T *address, T value) {
  KERF_CHECK_ACCESS(address, sizeof(T));
  *address = value;
}

/// `address` is a multiple of the run's size, or of 16 bytes if that is less.
template <int Width, typename T>
__device__ inline Run<T, Width> loadRun(const T *address) {
  using Piece = Word<sizeof(T) * Width>;
  constexpr int count = sizeof(T) * Width / sizeof(Piece);
  Piece pieces[count];
#pragma unroll
  for (int i = 0; i < count; ++i)
    pieces[i] = load(reinterpret_cast<const Piece *>(address) + i);
  Run<T, Width> run;
  memcpy(static_cast<void *>(&run), pieces, sizeof run);
  return run;
}

template <int Width, typename T>
__device__ inline void storeRun(T *address, const Run<T, Width> &run) {
  using Piece = Word<sizeof(T) * Width>;
  constexpr int count = sizeof(T) * Width / sizeof(Piece);
  Piece pieces[count];
  memcpy(pieces, &run, sizeof run);
#pragma unroll
  for (int i = 0; i < count; ++i)
    store(reinterpret_cast<Piece *>(address) + i, pieces[i]);
}

// Integers wrap around, which C++ promises only of unsigned types.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
__device__ inline T wrappingAdd(T a, T b) {
  return T(Wrapping<T>(a) + Wrapping<T>(b));
}

template <typename T>
__device__ inline T wrappingSub(T a, T b) {
  return T(Wrapping<T>(a) - Wrapping<T>(b));
}

template <typename T>
__device__ inline T wrappingMul(T a, T b) {
  return T(Wrapping<T>(a) * Wrapping<T>(b));
}

template <typename T>
__device__ inline T wrappingAbs(T a) {
  return a < 0 ? wrappingSub(T(0), a) : a;
}

template <typename T>
__device__ inline T shiftLeft(T bits, T count) {
  return T(Wrapping<T>(bits) << count);
}

template <typename T>
__device__ inline T shiftRightLogical(T bits, T count) {
  return T(std::make_unsigned_t<T>(bits) >> count);
}

template <typename To, typename From>
__device__ inline To bitCast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(static_cast<void *>(&result), &value, sizeof result);
  return result;
}

template <typename T>
__device__ inline bool isNan(T a) {
  return a != a; // NOLINT(misc-redundant-expression)
}

/// Unlike fmax, keeps a NaN.
template <typename T>
__device__ inline T maximum(T a, T b) {
  return a > b || isNan(a) ? a : b;
}

template <typename T>
__device__ inline T minimum(T a, T b) {
  return a < b || isNan(a) ? a : b;
}

/// What every GPU since compute capability 8.0 can give a block.
constexpr size_t mostSharedBytes = size_t(99) * 1024;

/// Starts `blocks` x `parts` blocks of a kernel of the runtime's own, if there are any.
template <size_t SharedBytes, typename Argument>
cudaError_t launchBlocks(void (*kernel)(Argument), Argument argument, int64_t blocks,
                         unsigned parts, unsigned threads, cudaStream_t stream) {
  static_assert(SharedBytes <= mostSharedBytes);
  if (blocks == 0)
    return cudaSuccess;
  if (blocks > INT32_MAX)
    return cudaErrorInvalidConfiguration;
  const cudaError_t status =
      cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel),
                           cudaFuncAttributeMaxDynamicSharedMemorySize, SharedBytes);
  if (status != cudaSuccess)
    return status;
  void *arguments[] = {&argument};
  return cudaLaunchKernel(kernel, dim3(blocks, parts), dim3(threads), arguments, SharedBytes,
                          stream);
}

/// The `launch` of a KerfKernel.
template <auto Kernel, unsigned Blocks, unsigned Threads, size_t SharedBytes = 0>
int launch(void **arguments, void *stream) {
  return cudaLaunchKernel(Kernel, dim3(Blocks), dim3(Threads), arguments, SharedBytes,
                          static_cast<cudaStream_t>(stream));
}

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_KERNEL_CUH
