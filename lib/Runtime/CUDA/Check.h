// Turns the statuses of CUDA, cuBLASLt and NCCL into errors that say which call failed, and where.

#ifndef KERF_RUNTIME_CUDA_CHECK_H
#define KERF_RUNTIME_CUDA_CHECK_H

#include "kerf/Support/Result.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <nccl.h>

#include <source_location>

namespace kerf::cuda {

using Where = std::source_location;

Status check(cudaError_t status, const char *call, Where where = Where::current());
Status check(cublasStatus_t status, const char *call, Where where = Where::current());
Status check(ncclResult_t status, const char *call, Where where = Where::current());

/// Owns a library's handle, and gives it to `Destroy` in the end.
template <typename T, auto Destroy>
class Owned {
public:
  Owned() = default;
  Owned(Owned &&other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
  Owned &operator=(Owned &&) = delete;
  // By now the results are on the host, or an earlier error is on its way to the user.
  ~Owned() {
    if (handle)
      (void)Destroy(handle);
  }

  operator T() const { return handle; }
  char *bytes() const { return static_cast<char *>(handle); }
  /// For the call that creates the handle.
  T *out() { return &handle; }

private:
  T handle = nullptr;
};

using DeviceMemory = Owned<void *, cudaFree>;
using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

} // namespace kerf::cuda

/// Returns an error to the caller unless the call succeeds.
#define KERF_CHECK(...) KERF_TRY(::kerf::cuda::check((__VA_ARGS__), #__VA_ARGS__))

#endif // KERF_RUNTIME_CUDA_CHECK_H
