// The threads that share a row, and how they reduce and scan along it.
//
// Every thread of the block must reach every call here, also one whose row does not exist.

#ifndef KERF_RUNTIME_CUDA_KERNELS_ROWTEAM_CUH
#define KERF_RUNTIME_CUDA_KERNELS_ROWTEAM_CUH

#include "Kernel.cuh"

namespace kerf::cuda {

constexpr int warpLanes = 32;
constexpr unsigned wholeWarp = 0xffffffff;

struct Sum {
  template <typename T>
  __device__ static T identity() {
    return 0;
  }
  template <typename T>
  __device__ static T combine(T a, T b) {
    if constexpr (std::is_integral_v<T>)
      return wrappingAdd(a, b);
    else
      return a + b;
  }
};

struct Max {
  template <typename T>
  __device__ static T identity() {
    if constexpr (std::is_integral_v<T>)
      return INT64_MIN;
    else
      return -INFINITY;
  }
  template <typename T>
  __device__ static T combine(T a, T b) {
    return maximum(a, b);
  }
};

/// Combines `value` over each aligned group of `Lanes` lanes. All of them get the result.
template <typename Op, int Lanes, typename T>
__device__ inline T reduceLanes(T value) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    value = Op::combine(value, __shfl_xor_sync(wholeWarp, value, distance));
  return value;
}

/// `Lanes` adjacent threads walk a row whose elements are adjacent. Teams of more than a warp need
/// one value of shared memory for each warp.
template <int Lanes, int Rows>
struct AdjacentTeam {
  static constexpr int warps = Lanes / warpLanes;

  __device__ static unsigned lane() { return threadIdx.x % Lanes; }
  __device__ static unsigned row() { return Rows == 1 ? 0 : threadIdx.x / Lanes; }

  template <typename Op, typename T>
  __device__ static T reduce(T value) {
    if constexpr (Lanes <= warpLanes) {
      return reduceLanes<Op, Lanes>(value);
    } else {
      value = reduceLanes<Op, warpLanes>(value);
      T *partials = sharedMemory<T>() + row() * warps;
      if (threadIdx.x % warpLanes == 0)
        partials[lane() / warpLanes] = value;
      __syncthreads();
      value = partials[threadIdx.x % warps];
      __syncthreads();
      return reduceLanes<Op, warps>(value);
    }
  }

  /// Turns the team's runs into running sums that start from `carry`, and advances `carry`.
  template <typename T, int Width>
  __device__ static void scan(Run<T, Width> &run, T &carry) {
    constexpr int span = Lanes < warpLanes ? Lanes : warpLanes;
#pragma unroll
    for (int e = 1; e < Width; ++e)
      run[e] = Sum::combine(run[e - 1], run[e]);

    const unsigned position = threadIdx.x % span;
    T through = run[Width - 1];
#pragma unroll
    for (unsigned distance = 1; distance < span; distance *= 2) {
      const T earlier = __shfl_up_sync(wholeWarp, through, distance, span);
      if (position >= distance)
        through = Sum::combine(earlier, through);
    }
    const T previous = __shfl_up_sync(wholeWarp, through, 1, span);
    T before = position == 0 ? carry : Sum::combine(carry, previous);

    if constexpr (Lanes <= warpLanes) {
      carry = Sum::combine(carry, __shfl_sync(wholeWarp, through, span - 1, span));
    } else {
      T *totals = sharedMemory<T>() + row() * warps;
      if (position == warpLanes - 1)
        totals[lane() / warpLanes] = through;
      __syncthreads();
#pragma unroll
      for (unsigned warp = 0; warp < warps; ++warp) {
        if (warp < lane() / warpLanes)
          before = Sum::combine(before, totals[warp]);
        carry = Sum::combine(carry, totals[warp]);
      }
      __syncthreads();
    }
#pragma unroll
    for (int e = 0; e < Width; ++e)
      run[e] = Sum::combine(before, run[e]);
  }
};

/// Adjacent threads take adjacent rows, so that a warp's accesses coalesce when the elements of a
/// row are far apart. With several lanes, it needs one value of shared memory for each thread.
template <int Lanes, int Rows>
struct InterleavedTeam {
  __device__ static unsigned lane() { return threadIdx.x / Rows; }
  __device__ static unsigned row() { return threadIdx.x % Rows; }

  template <typename Op, typename T>
  __device__ static T reduce(T value) {
    if constexpr (Lanes > 1) {
      T *partials = sharedMemory<T>();
      partials[threadIdx.x] = value;
      __syncthreads();
      value = partials[row()];
#pragma unroll 8
      for (int other = 1; other < Lanes; ++other)
        value = Op::combine(value, partials[other * Rows + row()]);
      __syncthreads();
    }
    return value;
  }

  template <typename T>
  __device__ static void scan(Run<T, 1> &run, T &carry) {
    static_assert(Lanes == 1, "one thread scans a strided row");
    run[0] = carry = Sum::combine(carry, run[0]);
  }
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_KERNELS_ROWTEAM_CUH
