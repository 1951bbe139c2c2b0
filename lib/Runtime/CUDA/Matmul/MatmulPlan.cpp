#include "MatmulPlan.h"

#include "Kernels/RandomKernel.h"

#include "kerf/Runtime/Calls/Matmul.h"

#include <algorithm>
#include <cmath>

namespace kerf::cuda {

using Addend = MatmulProblem::Addend;

/// No preference covers the bias, and some kernels read it 16 bytes at a time wherever it lies.
constexpr uint32_t leastBiasAlignment = 16;
constexpr int maxCandidates = 8, timingRounds = 3;
/// A later candidate must win by more than noise, so that most machines end up choosing alike.
constexpr float winningRatio = 0.98F;

cudaDataType cudaTypeOf(rt::DType dtype) {
  switch (dtype) {
  case rt::DType::Bool:
  case rt::DType::U8:
    return CUDA_R_8U;
  case rt::DType::I8:
    return CUDA_R_8I;
  case rt::DType::U16:
  case rt::DType::I16:
    return CUDA_R_16I;
  case rt::DType::U32:
  case rt::DType::I32:
    return CUDA_R_32I;
  case rt::DType::U64:
  case rt::DType::I64:
    return CUDA_R_64I;
  case rt::DType::F16:
    return CUDA_R_16F;
  case rt::DType::BF16:
    return CUDA_R_16BF;
  case rt::DType::F32:
    return CUDA_R_32F;
  case rt::DType::F64:
    return CUDA_R_64F;
  }
  __builtin_unreachable();
}

std::string MatmulProblem::str() const {
  using std::to_string;
  auto format = [](const Matrix &matrix) {
    return to_string(matrix.rows) + "x" + to_string(matrix.columns) +
           (matrix.operation == CUBLAS_OP_N ? "" : "'") + "/" + to_string(matrix.leading) + "/" +
           to_string(matrix.batchStride) + "@" + to_string(matrix.alignment);
  };
  std::string plus;
  if (addend != Addend::None)
    plus = (addend == Addend::Bias ? " + bias@" : " + matrix@") + to_string(addendAlignment);
  return to_string(batch) + " of " + std::string(rt::dtypeName(dtype)) + " " + format(a) + " . " +
         format(b) + plus + " -> " + std::string(rt::dtypeName(outType)) + " " + format(d) +
         (tf32 ? " in tf32" : "");
}

template <typename T>
static Status setAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute,
                           T value) {
  KERF_CHECK(
      cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<void *>(&value), sizeof(T)));
  return {};
}

Status MatmulPlan::createLayout(rt::DType dtype, const MatmulProblem::Matrix &matrix,
                                Layout &layout) const {
  KERF_CHECK(cublasLtMatrixLayoutCreate(layout.out(), cudaTypeOf(dtype), matrix.rows,
                                        matrix.columns, matrix.leading));
  if (problem.batch == 1)
    return {};
  KERF_CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                              &problem.batch, sizeof problem.batch));
  KERF_CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                              &matrix.batchStride, sizeof matrix.batchStride));
  return {};
}

Status MatmulPlan::describe(const void *bias) {
  // CUBLAS_COMPUTE_32F, unlike its _FAST_TF32 sibling, keeps every bit of f32 operands.
  const bool isDouble = problem.dtype == rt::DType::F64;
  const cublasComputeType_t compute = isDouble       ? CUBLAS_COMPUTE_64F
                                      : problem.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                     : CUBLAS_COMPUTE_32F;
  KERF_CHECK(
      cublasLtMatmulDescCreate(operation.out(), compute, isDouble ? CUDA_R_64F : CUDA_R_32F));
  KERF_TRY(setAttribute<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA, problem.a.operation));
  KERF_TRY(setAttribute<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB, problem.b.operation));
  if (problem.addend == Addend::Bias) {
    // By default a bias has the type of D, and serves the whole batch.
    KERF_TRY(
        setAttribute<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
    KERF_TRY(setAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias));
  }
  KERF_TRY(createLayout(problem.dtype, problem.a, a));
  KERF_TRY(createLayout(problem.dtype, problem.b, b));
  return createLayout(problem.outType, problem.d, d);
}

Status MatmulPlan::findCandidates() {
  Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference;
  KERF_CHECK(cublasLtMatmulPreferenceCreate(preference.out()));
  auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) -> Status {
    KERF_CHECK(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value));
    return {};
  };
  KERF_TRY(
      prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{rt::Matmul::maxWorkspaceBytes}));
  // The other schemes add the pieces of a split contraction in the output's type, which may be
  // bf16.
  KERF_TRY(prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                  uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}));
  KERF_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a.alignment));
  KERF_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b.alignment));
  KERF_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.addend == Addend::Matrix
                                                                  ? problem.addendAlignment
                                                                  : problem.d.alignment));
  KERF_TRY(prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d.alignment));

  int found = 0;
  candidates.resize(maxCandidates);
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      library, operation, a, b, d, d, preference, maxCandidates, candidates.data(), &found);
  candidates.resize(status == CUBLAS_STATUS_SUCCESS ? found : 0);
  std::erase_if(candidates, [](const auto &each) { return each.state != CUBLAS_STATUS_SUCCESS; });
  // A refusal of the epilogue only means that there is no candidate.
  return problem.addend == Addend::Bias ? Status()
                                        : check(status, "cublasLtMatmulAlgoGetHeuristic");
}

Result<MatmulPlan> MatmulPlan::create(cublasLtHandle_t library, const MatmulProblem &problem,
                                      const Operands &operands) {
  MatmulPlan plan(library, problem);
  if (problem.addend != Addend::Bias || problem.addendAlignment >= leastBiasAlignment) {
    KERF_TRY(plan.describe(operands.c));
    KERF_TRY(plan.findCandidates());
  }
  if (!plan.candidates.empty()) {
    plan.chosen = plan.candidates.front().algo;
    return plan;
  }
  if (problem.addend != Addend::Bias)
    return Error{"cuBLASLt has no algorithm on this GPU for a batch of " +
                     std::to_string(problem.batch) + " products of " +
                     std::to_string(problem.d.columns) + "x" + std::to_string(problem.d.rows) +
                     " " + std::string(rt::dtypeName(problem.dtype)),
                 "try another --precision"};
  MatmulProblem inPlace = problem;
  inPlace.addend = Addend::Matrix;
  inPlace.addendAlignment = problem.d.alignment;
  KERF_LET(fallback, create(library, inPlace, operands));
  fallback.spreadsBias = true;
  return std::move(fallback);
}

size_t MatmulPlan::workspaceBytes() const {
  return std::ranges::max(candidates, {}, &cublasLtMatmulHeuristicResult_t::workspaceSize)
      .workspaceSize;
}

bool MatmulPlan::adopt(const cublasLtMatmulAlgo_t &algorithm) {
  cublasLtMatmulHeuristicResult_t needs = {};
  if (cublasLtMatmulAlgoCheck(library, operation, a, b, d, d, &algorithm, &needs) !=
          CUBLAS_STATUS_SUCCESS ||
      needs.workspaceSize > workspaceBytes())
    return false;
  chosen = algorithm;
  return true;
}

Status MatmulPlan::randomize(const Operands &operands, cudaStream_t stream) const {
  auto spanOf = [&](const MatmulProblem::Matrix &matrix) {
    return (problem.batch - 1) * matrix.batchStride + (matrix.columns - 1) * matrix.leading +
           matrix.rows;
  };
  uint32_t seed = 0;
  auto fill = [&](const char *start, rt::DType dtype, int64_t count) -> Status {
    KERF_CHECK(
        launchFillRandom(cudaTypeOf(dtype), const_cast<char *>(start), count, seed++, stream));
    return {};
  };
  KERF_TRY(fill(operands.a, problem.dtype, spanOf(problem.a)));
  KERF_TRY(fill(operands.b, problem.dtype, spanOf(problem.b)));
  if (problem.addend == Addend::None)
    return {};
  const bool isBias = problem.addend == Addend::Bias || spreadsBias;
  return fill(operands.c, problem.outType, isBias ? problem.d.rows : spanOf(problem.d));
}

Status MatmulPlan::adoptFastest(const Operands &operands, void *workspace, cudaStream_t stream) {
  KERF_TRY(randomize(operands, stream));
  Event start, end;
  KERF_CHECK(cudaEventCreateWithFlags(start.out(), cudaEventDefault));
  KERF_CHECK(cudaEventCreateWithFlags(end.out(), cudaEventDefault));
  std::vector<float> least(candidates.size(), INFINITY);
  // The candidates take turns, so that a clock that is still rising favours none.
  for (size_t turn = 0; turn < timingRounds * candidates.size(); ++turn) {
    const size_t index = turn % candidates.size();
    chosen = candidates[index].algo;
    // This run loads the kernel, and keeps the GPU busy while the host issues the timed one.
    if (!run(operands, workspace, stream).ok())
      continue;
    KERF_CHECK(cudaEventRecord(start, stream));
    KERF_TRY(run(operands, workspace, stream));
    KERF_CHECK(cudaEventRecord(end, stream));
    KERF_CHECK(cudaStreamSynchronize(stream));
    float milliseconds = 0;
    KERF_CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    least[index] = std::min(least[index], milliseconds);
  }
  size_t best = 0;
  for (size_t index = 1; index < candidates.size(); ++index)
    best = least[index] < winningRatio * least[best] ? index : best;
  chosen = candidates[best].algo;
  return {};
}

/// D is dense, so each copy can double the part of it that is filled.
Status MatmulPlan::spreadBias(const Operands &operands, cudaStream_t stream) const {
  const int64_t column = problem.d.rows * rt::byteWidth(problem.outType);
  const int64_t total = column * problem.d.columns * problem.batch;
  KERF_CHECK(cudaMemcpyAsync(operands.d, operands.c, column, cudaMemcpyDeviceToDevice, stream));
  for (int64_t filled = column; filled < total; filled *= 2)
    KERF_CHECK(cudaMemcpyAsync(operands.d + filled, operands.d, std::min(filled, total - filled),
                               cudaMemcpyDeviceToDevice, stream));
  return {};
}

Status MatmulPlan::run(const Operands &operands, void *workspace, cudaStream_t stream) const {
  static constexpr float floats[] = {0, 1};
  static constexpr double doubles[] = {0, 1};
  auto scalar = [&](bool isOne) -> const void * {
    if (problem.dtype == rt::DType::F64)
      return &doubles[isOne];
    return &floats[isOne];
  };
  if (spreadsBias)
    KERF_TRY(spreadBias(operands, stream));
  if (problem.addend == Addend::Bias)
    KERF_TRY(setAttribute<const void *>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, operands.c));
  const bool addsMatrix = problem.addend == Addend::Matrix;
  KERF_CHECK(cublasLtMatmul(library, operation, scalar(true), operands.a, a, operands.b, b,
                            scalar(addsMatrix),
                            addsMatrix && !spreadsBias ? operands.c : operands.d, d, operands.d, d,
                            &chosen, workspace, workspaceBytes(), stream));
  return {};
}

} // namespace kerf::cuda
