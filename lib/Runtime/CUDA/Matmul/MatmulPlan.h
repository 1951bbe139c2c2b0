// One problem for cuBLASLt: its descriptors, the algorithms on offer, and the one that is used.

#ifndef KERF_RUNTIME_CUDA_MATMUL_MATMULPLAN_H
#define KERF_RUNTIME_CUDA_MATMUL_MATMULPLAN_H

#include "Check.h"

#include "kerf/Formats/DType.h"

#include <vector>

namespace kerf::cuda {

cudaDataType cudaTypeOf(rt::DType dtype);

/// D = A . B, perhaps plus C. It has all that the choice of an algorithm depends on.
struct MatmulProblem {
  /// A batch of matrices as cuBLASLt sees it: column-major, and perhaps to be transposed.
  struct Matrix {
    cublasOperation_t operation;
    int64_t rows, columns, leading, batchStride;
    uint32_t alignment;
    auto operator<=>(const Matrix &) const = default;
  };
  /// C is laid out like D, or is a bias: one column, which is added to each of the product's.
  enum class Addend { None, Matrix, Bias };

  rt::DType dtype, outType;
  int32_t batch;
  Matrix a, b, d;
  Addend addend;
  uint32_t addendAlignment;
  bool tf32 = false; ///< The operands are F32, and may be rounded to TF32.

  auto operator<=>(const MatmulProblem &) const = default;
  std::string str() const;
};

class MatmulPlan {
public:
  struct Operands {
    const char *a, *b, *c;
    char *d;
  };

  /// Starts out with the heuristic's first choice. Of `operands`, only the alignment is used.
  static Result<MatmulPlan> create(cublasLtHandle_t library, const MatmulProblem &problem,
                                   const Operands &operands);

  size_t numCandidates() const { return candidates.size(); }
  /// Enough for any candidate.
  size_t workspaceBytes() const;
  const cublasLtMatmulAlgo_t &algorithm() const { return chosen; }

  /// Uses `algorithm` from now on, unless cuBLASLt says that it does not suit the problem.
  bool adopt(const cublasLtMatmulAlgo_t &algorithm);
  /// Times the candidates on random numbers, which overwrite every operand, and uses the fastest
  /// from now on.
  Status adoptFastest(const Operands &operands, void *workspace, cudaStream_t stream);

  Status run(const Operands &operands, void *workspace, cudaStream_t stream) const;

private:
  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

  MatmulPlan(cublasLtHandle_t library, const MatmulProblem &problem)
      : library(library), problem(problem) {}
  Status describe(const void *bias);
  Status createLayout(rt::DType dtype, const MatmulProblem::Matrix &matrix, Layout &layout) const;
  Status findCandidates();
  Status randomize(const Operands &operands, cudaStream_t stream) const;
  Status spreadBias(const Operands &operands, cudaStream_t stream) const;

  cublasLtHandle_t library;
  MatmulProblem problem;
  /// No algorithm adds the bias. So it is copied all over D, which then serves as C.
  bool spreadsBias = false;
  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
  Layout a, b, d;
  std::vector<cublasLtMatmulHeuristicResult_t> candidates;
  cublasLtMatmulAlgo_t chosen = {};
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_MATMUL_MATMULPLAN_H
