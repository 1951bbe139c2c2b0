// Prints the kernels that each run a batch of launches.

#ifndef KERF_TARGET_CUDA_BATCHPRINTER_H
#define KERF_TARGET_CUDA_BATCHPRINTER_H

#include "CodeWriter.h"
#include "ThreadMapping.h"

#include "kerf/Support/Result.h"

#include <map>

namespace kerf::cuda {

struct NamedKernel {
  exec::KernelOp op;
  std::string function;
};

/// There is one batch kernel for each distinct set of kernels, however often each is launched. Its
/// members are mapped again for its size of block, which changes no result.
class BatchPrinter {
public:
  /// `kernels` are those of `module`, in order.
  BatchPrinter(ModuleOp module, ArrayRef<NamedKernel> kernels, CodeWriter &out);

  size_t numBatches() const { return batches.size(); }

  /// Prints the bodies that the batch kernels call for this kernel. Returns the name of the one
  /// that has the kernel's own mapping, or "".
  Result<std::string> printBodies(size_t kernel);
  /// After all the bodies. Prints the batch kernels, and then the array `batches` of KerfBatch.
  void printBatches();

private:
  using Members = SmallVector<size_t>; ///< Sorted.

  void collect(Block &block, const DenseMap<Attribute, size_t> &numbers);
  int64_t chooseThreads(const Members &members) const;
  std::string bodyName(size_t kernel, int64_t threads) const;
  /// Returns its entry in `batches`.
  std::string printBatch(const std::string &name, const Members &members, int64_t threads);

  ArrayRef<NamedKernel> kernels;
  CodeWriter &out;
  std::vector<ThreadMapping> ownMappings;
  std::map<Members, int64_t> batches; ///< With the threads of a block.
  /// For each kernel, its mapping for each size of block that a batch has.
  std::vector<std::map<int64_t, ThreadMapping>> mappings;
};

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_BATCHPRINTER_H
