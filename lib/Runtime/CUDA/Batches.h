// The step's batches of launches, each as one launch of a kernel that reads a table.

#ifndef KERF_RUNTIME_CUDA_BATCHES_H
#define KERF_RUNTIME_CUDA_BATCHES_H

#include "Check.h"

#include "kerf-c/Program.h"
#include "kerf/Runtime/Program.h"

#include <unordered_map>

namespace kerf::cuda {

/// The instructions of the batch that `rest` begins with. Just the first, if it stands alone.
std::span<const rt::Instruction> leadingBatch(std::span<const rt::Instruction> rest);

class Batches {
public:
  explicit Batches(std::span<const KerfBatch> kernels) : kernels(kernels) {}

  /// Uploads a table for each batch that has a kernel and is not too large. `step` outlives this
  /// object.
  Status prepare(std::span<const rt::Instruction> step, cudaStream_t stream);

  /// Whether `first` begins such a batch. The launches of any other are issued one by one.
  bool has(const rt::Instruction &first) const { return batches.contains(&first); }
  Status run(const rt::Instruction &first, char *arena, cudaStream_t stream) const;

private:
  struct Batch {
    const KerfBatch *kernel;
    size_t firstWord;
    uint32_t blocks;
    KerfBatchTable table;
  };

  static std::optional<Batch> layOut(const KerfBatch &kernel,
                                     std::span<const rt::Instruction> launches,
                                     std::vector<uint32_t> &words);

  std::span<const KerfBatch> kernels;
  DeviceMemory tables;
  std::unordered_map<const rt::Instruction *, Batch> batches;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_BATCHES_H
