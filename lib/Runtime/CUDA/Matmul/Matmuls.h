// Matrix products by cuBLASLt, planned once for each distinct shape and alignment.

#ifndef KERF_RUNTIME_CUDA_MATMUL_MATMULS_H
#define KERF_RUNTIME_CUDA_MATMUL_MATMULS_H

#include "AlgorithmCache.h"
#include "Collectives.h"
#include "MatmulPlan.h"

namespace kerf::cuda {

/// Every product is planned, then the algorithms are chosen and agreed on, and then any may run.
///
/// Algorithms differ in how they round, and replicas must not. So the lowest rank that has a
/// problem chooses for all that have it.
class Matmuls {
public:
  /// `program` is the whole, with every part. `tf32` lets F32 products round their operands.
  Matmuls(const rt::Program &program, int64_t rank, bool tf32);

  Status plan(const rt::Matmul &matmul, char *arena);
  /// Takes this rank's choices from the cache, or times the candidates. That overwrites the
  /// products' operands and results in the arena.
  Status choose(int ordinal, cudaStream_t stream);
  /// Every rank calls this.
  Status agree(Collectives &collectives);

  /// All products share one workspace, so they must all be given the same stream.
  Status run(const rt::Matmul &matmul, char *arena, cudaStream_t stream) const;

private:
  struct Planned {
    MatmulPlan plan;
    MatmulPlan::Operands firstUse;
  };

  int64_t rank;
  bool tf32;
  std::map<MatmulProblem, int64_t> choosers; ///< The same on every rank.
  AlgorithmCache cache;
  Owned<cublasLtHandle_t, cublasLtDestroy> library;
  DeviceMemory workspace;
  std::map<MatmulProblem, Planned> plans;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_MATMUL_MATMULS_H
