// A test that starts with fresh emulated GPUs and one stream.

#ifndef KERF_TEST_UNIT_CUDA_EMULATEDTEST_H
#define KERF_TEST_UNIT_CUDA_EMULATEDTEST_H

#include "CUDA/Check.h"
#include "Emulator/Blas.h"
#include "Emulator/Machine.h"
#include "Emulator/Nccl.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace kerf {

inline std::string messageOf(const Status &status) {
  return status.ok() ? "ok" : status.error().message;
}

/// What the user would be told about a call of CUDA, cuBLASLt or NCCL.
template <typename LibraryStatus>
std::string messageOf(LibraryStatus status) {
  return messageOf(cuda::check(status, "call"));
}

class EmulatedTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
    ASSERT_EQ(messageOf(emulator::installGpus(32)), "ok");
    emulator::blas() = {};
    emulator::nccl() = {};
    setenv("KERF_CUDNN", "off", 1); // It would hide the portable kernels.
    stream = newStream();
  }

  static cudaStream_t newStream() {
    cudaStream_t created = nullptr;
    EXPECT_EQ(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), cudaSuccess);
    return created;
  }

  /// The next test's reset frees it. The emulator's device memory can be read by the host.
  template <typename T = float>
  static T *allocate(size_t count) {
    void *address = nullptr;
    EXPECT_EQ(cudaMalloc(&address, count * sizeof(T)), cudaSuccess);
    return static_cast<T *>(address);
  }

  cudaStream_t stream = nullptr;
};

} // namespace kerf

#endif // KERF_TEST_UNIT_CUDA_EMULATEDTEST_H
