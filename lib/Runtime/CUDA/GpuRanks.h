// The ranks of an instance on GPUs: all of them, each with a thread for the length of a call, or
// one of the caller's job.

#ifndef KERF_RUNTIME_CUDA_GPURANKS_H
#define KERF_RUNTIME_CUDA_GPURANKS_H

#include "Gpu.h"

#include "kerf/Runtime/Ranks.h"

namespace kerf::cuda {

/// Every call leaves the thread's current GPU as it found it. The caller's buffers and stream are
/// on the first rank's GPU, which is called home.
class GpuRanks final : public rt::Ranks {
public:
  /// `place` is the first rank's. `steps` is as for `Gpu`.
  GpuRanks(std::shared_ptr<const rt::Program> program, const KerfProgram &compiled,
           Gpu::Placement place, int64_t numRanks, int64_t steps, bool tf32);
  ~GpuRanks() override;

  /// Has waits for the other ranks fail after so long.
  void limitWaits(double seconds);
  Gpu &front() { return *gpus.front(); }
  Status borrow(ncclComm_t communicator);

  Status each(const Body &body) override;
  Status merge(const KerfBuffer &buffer) override;
  Status checkDeviceBuffer(const KerfBuffer &buffer, const std::string &subject) override;
  Status scatter(const rt::Binding &binding, int64_t rank, const void *whole) override;
  Status gather(const rt::Binding &binding, int64_t rank, void *whole) override;
  Status clear(const KerfBuffer &buffer) override;

private:
  /// Calls `body` with each rank's index here, on its GPU and all at once.
  void inParallel(const std::function<void(size_t)> &body);
  /// Does `work` at home, and waits for the caller's stream.
  Status atHome(const std::function<Status(cudaStream_t)> &work);
  /// At least so much memory at home.
  Result<char *> stage(int64_t bytes);
  Status giveUp(const Error &cause);

  std::shared_ptr<const rt::Program> program;
  int home;
  Patience patience{};
  std::vector<std::unique_ptr<Gpu>> gpus;
  std::optional<DeviceMemory> staging;
  int64_t stagingBytes = 0;
  Status fault;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_GPURANKS_H
