// The stand-ins for the tensor cores' instructions. Which lane holds which element is taken from
// the MMA_Traits and Copy_Traits of CuTe, in NVIDIA's CUTLASS 4.2.

#include "Emulator/Prelude.h"

#include "CUDA/Kernels/TensorCore.cuh"
#include "EmulatedTest.h"

namespace kerf::cuda {
namespace {

/// Sizes and strides, the fastest first. They take a lane's or a value's number to an offset.
using Modes = std::initializer_list<std::pair<int, int>>;

int offsetOf(int number, Modes modes) {
  int offset = 0;
  for (auto [size, stride] : modes) {
    offset += number % size * stride;
    number /= size;
  }
  return offset;
}

class TensorCoreTest : public EmulatedTest {
protected:
  std::string run(void (*kernel)(float *)) {
    data = allocate(256);
    void *arguments[] = {static_cast<void *>(&data)};
    EXPECT_EQ(cudaLaunchKernel(kernel, 1, 32, arguments, 512, stream), cudaSuccess);
    return messageOf(cudaStreamSynchronize(stream));
  }
  float *data = nullptr;
};

/// Of the column-major 16 x 16 and 8 x 16 operands. Both types hold these exactly.
float leftAt(int offset) { return float(offset * 37 % 251 - 125); }
float rightAt(int offset) { return float(offset * 53 % 127 - 63); }

template <typename T>
__global__ void multiply(float *data) {
  const int lane = threadIdx.x;
  auto left = [&](int value) {
    return leftAt(offsetOf(lane, {{4, 32}, {8, 1}}) + offsetOf(value, {{2, 16}, {2, 8}, {2, 128}}));
  };
  auto right = [&](int value) {
    return rightAt(offsetOf(lane, {{4, 16}, {8, 1}}) + offsetOf(value, {{2, 8}, {2, 64}}));
  };
  uint32_t a[4];
  for (int i = 0; i < 4; ++i)
    a[i] = packPair<T>(left(2 * i), left(2 * i + 1));
  float sums[4] = {1, 1, 1, 1};
  multiplyPieces<T>(sums, a, packPair<T>(right(0), right(1)), packPair<T>(right(2), right(3)));
  for (int value = 0; value < 4; ++value)
    store(data + offsetOf(lane, {{4, 32}, {8, 1}}) + offsetOf(value, {{2, 16}, {2, 8}}),
          sums[value]);
}

TEST_F(TensorCoreTest, MultipliesInCutesLayouts) {
  for (auto kernel : {multiply<__half>, multiply<__nv_bfloat16>}) {
    ASSERT_EQ(run(kernel), "ok");
    for (int m = 0; m < 16; ++m)
      for (int n = 0; n < 8; ++n) {
        float expected = 1;
        for (int k = 0; k < 16; ++k)
          expected += leftAt(m + 16 * k) * rightAt(n + 8 * k);
        ASSERT_EQ(data[m + 16 * n], expected) << m << ", " << n;
      }
  }
}

/// Each element holds its own number. A lane reports the eight that it gets.
template <bool Transposes>
__global__ void loadNumbers(float *data) {
  uint16_t *row = sharedMemory<uint16_t>() + size_t(8) * threadIdx.x;
  for (int e = 0; e < 8; ++e)
    row[e] = 8 * threadIdx.x + e;
  uint32_t pieces[4];
  loadPieces<Transposes>(pieces, row);
  for (int value = 0; value < 8; ++value)
    data[8 * threadIdx.x + value] = float(pieces[value / 2] >> value % 2 * 16 & 0xffff);
}

// CuTe counts bits, of which an element has 16.
TEST_F(TensorCoreTest, LoadsInCutesLayouts) {
  ASSERT_EQ(run(loadNumbers<false>), "ok");
  for (int i = 0; i < 256; ++i)
    ASSERT_EQ(16 * data[i],
              offsetOf(i / 8, {{32, 32}}) + offsetOf(i % 8 * 16, {{32, 1}, {4, 1024}}));
  ASSERT_EQ(run(loadNumbers<true>), "ok");
  for (int i = 0; i < 256; ++i)
    ASSERT_EQ(16 * data[i], offsetOf(i / 8, {{4, 256}, {8, 16}}) +
                                offsetOf(i % 8 * 16, {{16, 1}, {2, 128}, {4, 1024}}));
}

TEST_F(TensorCoreTest, ACopyIsPoisonUntilItIsAwaited) {
  ASSERT_EQ(run([](float *data) {
              float *own = sharedMemory<float>() + threadIdx.x;
              *own = 1;
              data[threadIdx.x] = 7;
              startCopy<4>(own, data + threadIdx.x, threadIdx.x > 0);
              data[32 + threadIdx.x] = *own;
              awaitCopies();
              data[64 + threadIdx.x] = *own;
            }),
            "ok");
  EXPECT_TRUE(isnan(data[33]));
  EXPECT_EQ(data[64], 0);
  EXPECT_EQ(data[65], 7);
}

TEST_F(TensorCoreTest, ReportsACopyThatIsNeverAwaited) {
  EXPECT_THAT(run([](float *data) { startCopy<4>(sharedMemory<float>(), data, true); }),
              testing::HasSubstr("returns before its copies have arrived"));
}

TEST_F(TensorCoreTest, ReportsAMisalignedRow) {
  EXPECT_THAT(run([](float *) {
                uint32_t pieces[4];
                loadPieces<false>(pieces, sharedMemory<float>() + 1);
              }),
              testing::HasSubstr("is misaligned there"));
}

} // namespace
} // namespace kerf::cuda
