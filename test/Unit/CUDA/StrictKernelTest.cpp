// Each kernel here has one mistake that a GPU might forgive, and the emulator must not.

#include "Emulator/Prelude.h"

#include "CUDA/Kernels/Kernel.cuh"
#include "EmulatedTest.h"

namespace kerf::cuda {
namespace {

using testing::HasSubstr;

class StrictKernelTest : public EmulatedTest {
protected:
  std::string run(void (*kernel)(float *), dim3 grid, dim3 block, size_t sharedBytes = 0) {
    data = allocate(64);
    void *arguments[] = {static_cast<void *>(&data)};
    const cudaError_t status =
        cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
    return messageOf(status == cudaSuccess ? cudaStreamSynchronize(stream) : status);
  }
  float *data = nullptr;
};

__global__ void idle(float *) {}

template <bool WithBarrier>
__global__ void reverse(float *data) {
  sharedMemory<float>()[threadIdx.x] = threadIdx.x;
  if (WithBarrier)
    __syncthreads();
  store(data + threadIdx.x, sharedMemory<float>()[63 - threadIdx.x]);
}

TEST_F(StrictKernelTest, FreshMemoryIsPoison) { EXPECT_TRUE(isnan(allocate(64)[63])); }

TEST_F(StrictKernelTest, AMissingBarrierReadsPoison) {
  ASSERT_EQ(run(reverse<true>, 1, 64, 256), "ok");
  EXPECT_EQ(data[0], 63);
  ASSERT_EQ(run(reverse<false>, 1, 64, 256), "ok");
  EXPECT_TRUE(isnan(data[0]));
}

TEST_F(StrictKernelTest, WarpsDoNotAlwaysRunInOrder) {
  auto kernel = [](float *data) {
    if (threadIdx.x == 0)
      *sharedMemory<float>() = 1;
    if (threadIdx.x == 63)
      store(data + blockIdx.x, *sharedMemory<float>());
  };
  ASSERT_EQ(run(kernel, 2, 64, 4), "ok");
  EXPECT_EQ(data[0], 1);
  EXPECT_TRUE(isnan(data[1]));
}

TEST_F(StrictKernelTest, ChecksLaunchLimits) {
  EXPECT_EQ(run(idle, 1, 1024, 48 << 10), "ok");
  EXPECT_THAT(run(idle, 0, 32), HasSubstr("a grid cannot be 0x1x1"));
  EXPECT_THAT(run(idle, {1, 65536}, 32), HasSubstr("a grid cannot be 1x65536x1"));
  EXPECT_THAT(run(idle, 1, {32, 33}), HasSubstr("a block cannot be 32x33x1"));
  EXPECT_THAT(run(idle, 1, {1, 1, 65}), HasSubstr("a block cannot be 1x1x65"));
}

TEST_F(StrictKernelTest, LargeSharedMemoryMustBeAskedFor) {
  void (*kernel)(float *) = [](float *data) { store(data, 1.0f); };
  auto allow = [&](int bytes) {
    return messageOf(cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel),
                                          cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  };
  EXPECT_THAT(run(kernel, 1, 32, 64 << 10), HasSubstr("but the kernel may have 49152"));
  EXPECT_THAT(allow(200 << 10), HasSubstr("a block cannot have 204800 bytes"));
  EXPECT_EQ(allow(64 << 10), "ok");
  EXPECT_EQ(run(kernel, 1, 32, 64 << 10), "ok");
}

TEST_F(StrictKernelTest, ReportsAMisalignedRun) {
  EXPECT_THAT(run([](float *data) { storeRun(data, loadRun<4>(data + 2 * threadIdx.x)); }, 1, 2),
              HasSubstr("thread 1 of block 0 makes a misaligned access of 16 bytes"));
}

TEST_F(StrictKernelTest, ReportsAnAccessOutsideMemory) {
  EXPECT_THAT(run([](float *data) { store(data + threadIdx.x, 0.0f); }, 1, 65),
              HasSubstr("thread 64 of block 0 reaches outside device memory"));
}

TEST_F(StrictKernelTest, ReportsAWritePastSharedMemory) {
  EXPECT_THAT(run(reverse<true>, 1, 64, 252), HasSubstr("writes past its 252 bytes"));
}

TEST_F(StrictKernelTest, ReportsABarrierThatSomeThreadsSkip) {
  auto kernel = [](float *) {
    if (threadIdx.x < 40)
      __syncthreads();
  };
  EXPECT_THAT(run(kernel, 1, 64),
              testing::ContainsRegex("thread 0 waits at the barrier .* thread 40 has returned"));
}

TEST_F(StrictKernelTest, ReportsThreadsAtDifferentBarriers) {
  auto kernel = [](float *) {
    if (threadIdx.x < 32)
      __syncthreads();
    else
      __syncthreads();
  };
  EXPECT_THAT(run(kernel, 1, 64), HasSubstr("but thread 32 waits on line"));
}

TEST_F(StrictKernelTest, ReportsAShuffleThatSomeLanesSkip) {
  auto kernel = [](float *) {
    if (threadIdx.x != 5)
      __shfl_xor_sync(0xffffffff, 1, 1);
  };
  EXPECT_THAT(run(kernel, 1, 32),
              testing::ContainsRegex("waits at the warp instruction .* thread 5 has returned"));
}

TEST_F(StrictKernelTest, ReportsAShuffleInHalfAWarp) {
  EXPECT_THAT(run([](float *) { __shfl_xor_sync(0xffffffff, 1, 1); }, 1, 16),
              HasSubstr("names lanes that the block lacks"));
}

TEST_F(StrictKernelTest, AFaultStays) {
  EXPECT_NE(run([](float *data) { store(data - 1, 0.0f); }, 1, 1), "ok");
  EXPECT_THAT(run(idle, 1, 1), HasSubstr("reaches outside device memory"));
}

} // namespace
} // namespace kerf::cuda
