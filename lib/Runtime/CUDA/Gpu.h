// One rank of a program on one GPU.

#ifndef KERF_RUNTIME_CUDA_GPU_H
#define KERF_RUNTIME_CUDA_GPU_H

#include "Attention/Attentions.h"
#include "Batches.h"
#include "Calls/LaunchCall.h"
#include "Collectives.h"
#include "Convolution/Convolutions.h"
#include "Matmul/Matmuls.h"

#include "kerf-c/Program.h"
#include "kerf/Runtime/Device.h"

namespace kerf::cuda {

/// The first step is issued call by call, which lets CUDA load its modules and NCCL connect. If
/// more follow, the step is then captured as a graph, and they replay it. Each entry has a graph of
/// its own. A step that is timed is issued call by call again, and its batches launch by launch.
///
/// Destroying a communicator waits for its peers. After an error, `abandon` the GPU or end the
/// process.
class Gpu final : public rt::Device {
public:
  struct Placement {
    int64_t rank = 0;
    int ordinal = 0;      ///< Which of the machine's GPUs to use.
    ncclUniqueId id = {}; ///< The same on every rank.
    rt::Watchdog *watchdog = nullptr;

    /// One rank of each host speaks for it, and rank 0 on whichever GPU it has.
    bool warns() const { return ordinal == 0 || rank == 0; }
  };

  /// `kernels` has an entry for each of the program's. They and `batchKernels` outlive this object.
  Gpu(const rt::Program &program, const KerfKernel *kernels, Placement placement, int64_t steps,
      std::span<const KerfBatch> batchKernels = {}, bool tf32 = false)
      : program(program.partOf(placement.rank)), kernels(kernels), placement(placement),
        stepsLeft(steps), batches(batchKernels), matmuls(program, placement.rank, tf32),
        attentions(program, placement.rank), convolutions(program, placement.rank, tf32),
        collectives(program, placement.rank, placement.id, placement.watchdog) {}

  std::string name() const override;
  Status allocateArena(int64_t bytes) override;
  Status upload(int64_t offset, const void *source, int64_t bytes) override;
  Status download(int64_t offset, void *destination, int64_t bytes) override;
  Status clear(int64_t offset, int64_t bytes) override;
  Status beginSteps() override;
  Status runStep() override { return run(nullptr); }
  Status runSteps(int64_t count) override;
  Status runTimedStep(std::vector<rt::Span> &spans) override { return run(&spans); }
  Status barrier() override { return collectives.barrier(); }
  Result<uint8_t> largestOverRanks(uint8_t value) override;
  double bytesSent() const override { return sentInAll; }
  /// The arena. What CUDA and its libraries need for themselves is not counted.
  int64_t peakBytes() const override { return arenaBytes; }

  char *at(int64_t offset) const {
    void *start = arena;
    return static_cast<char *>(start) + offset;
  }
  Collectives &links() { return collectives; }
  Status finishWork() const;
  /// Lets go of the other ranks without waiting for them. It is then fit only to be destroyed.
  void abandon();

private:
  Status issue(const rt::Launch &launch);
  Status issue(const rt::Collective &collective);
  Status issue(const rt::Wait &wait);
  /// A library that plans its calls is a member. Every other call has a `launchCall`.
  template <rt::LibraryCall Call>
  Status issue(const Call &call) {
    return check(launchCall(call, at(0), stream), Call::name);
  }
  Status issue(const rt::Matmul &matmul);
  Status issue(const rt::Instruction &instruction);
  Status issueStep(bool isTimed);
  Status run(std::vector<rt::Span> *spans, int64_t count = 1);
  Status captureStep();

  const rt::Program &program; ///< This rank's part.
  const KerfKernel *kernels;
  Placement placement;
  int64_t stepsLeft;
  int64_t arenaBytes = 0;
  bool isCapturing = false;
  std::map<size_t, double> sentInStep; ///< By entry.
  double sentInAll = 0;

  DeviceMemory arena;
  Stream stream;
  Batches batches;
  Matmuls matmuls;
  Attentions attentions;
  Convolutions convolutions;
  Collectives collectives;
  StepTimer timer;
  const StepTimer::Bounds *bounds = nullptr; ///< For the collective that is being issued.
  /// Last, so that it goes first: ncclCommDestroy waits for every graph that uses the communicator.
  std::map<size_t, Owned<cudaGraphExec_t, cudaGraphExecDestroy>> replays; ///< By entry.
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_GPU_H
