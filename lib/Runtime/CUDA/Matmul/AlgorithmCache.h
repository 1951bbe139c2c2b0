// The cuBLASLt algorithms that were fastest in earlier runs, in a file for each problem.

#ifndef KERF_RUNTIME_CUDA_MATMUL_ALGORITHMCACHE_H
#define KERF_RUNTIME_CUDA_MATMUL_ALGORITHMCACHE_H

#include "Check.h"

namespace kerf::cuda {

/// It only saves time, so nothing that goes wrong with it is an error.
class AlgorithmCache {
public:
  /// For the GPU of that number, and the cuBLASLt that is loaded.
  static Result<AlgorithmCache> open(int ordinal);

  /// An algorithm carries over between machines that give a problem the same key.
  uint64_t keyOf(const std::string &problem) const;

  /// Nothing if the file is missing, damaged or of a later version.
  std::optional<cublasLtMatmulAlgo_t> find(const std::string &problem) const;
  void keep(const std::string &problem, const cublasLtMatmulAlgo_t &algorithm) const;

private:
  std::string pathOf(const std::string &problem) const;

  std::string folder; ///< Empty if the user has no home.
  std::string gpu;
  size_t libraryVersion = 0;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_MATMUL_ALGORITHMCACHE_H
