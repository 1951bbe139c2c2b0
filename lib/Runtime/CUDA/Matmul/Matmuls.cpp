// cuBLASLt is column-major, and a row-major matrix is its own transpose in that order. So
// out = lhs . rhs is computed as D = A . B, where D = out', A = rhs' and B = lhs'.

#include "Matmuls.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace kerf::cuda {
namespace {

/// Many of the library's kernels put the batch on a grid dimension, which ends here.
constexpr int64_t maxBatch = 65535;

/// One cublasLtMatmul, with its operands' offsets in the arena.
struct Call {
  MatmulProblem problem;
  int64_t a, b, c, d;

  MatmulPlan::Operands in(char *arena) const {
    return {arena + a, arena + b, arena + c, arena + d};
  }
};

/// The heuristic never sees the matrices' pointers, and would take them to be 256-byte aligned.
uint32_t alignmentOf(int64_t bits) {
  bits |= rt::arenaAlignment;
  return bits & -bits;
}

Call callFrom(const rt::Matmul &matmul, int64_t first) {
  using Matrix = MatmulProblem::Matrix;
  using Addend = MatmulProblem::Addend;
  const int64_t batch = std::min(maxBatch, matmul.batch - first);
  auto transposeOf = [&](const rt::Strided &view, rt::DType dtype, int64_t rows, int64_t columns) {
    const int64_t rowStride = view.strides[1], columnStride = view.strides[2];
    const bool rowMajor =
        (columnStride == 1 || columns == 1) && (rowStride >= columns || rows == 1);
    Matrix matrix = rowMajor ? Matrix{CUBLAS_OP_N, columns, rows, std::max(rowStride, columns)}
                             : Matrix{CUBLAS_OP_T, rows, columns, std::max(columnStride, rows)};
    matrix.batchStride = batch > 1 ? view.strides[0] : 0;
    const int64_t width = rt::byteWidth(dtype),
                  offset = view.offset + first * view.strides[0] * width;
    matrix.alignment = alignmentOf(offset | matrix.leading * width | matrix.batchStride * width);
    return std::pair(matrix, offset);
  };
  const auto [a, aOffset] = transposeOf(matmul.rhs, matmul.dtype, matmul.k, matmul.n);
  const auto [b, bOffset] = transposeOf(matmul.lhs, matmul.dtype, matmul.m, matmul.k);
  const auto [d, dOffset] = transposeOf(matmul.out, matmul.outType(), matmul.m, matmul.n);
  Call call = {{matmul.dtype, matmul.outType(), int32_t(batch), a, b, d, Addend::None, 0},
               aOffset,
               bOffset,
               dOffset,
               dOffset};
  if (!matmul.addend)
    return call;
  const bool isRow = matmul.addend->strides == std::vector<int64_t>{0, 0, 1};
  call.c = matmul.addend->offset + (isRow ? 0 : dOffset - matmul.out.offset);
  call.problem.addend = isRow ? Addend::Bias : Addend::Matrix;
  call.problem.addendAlignment = alignmentOf(isRow ? call.c : call.c | d.alignment);
  return call;
}

std::vector<Call> callsOf(const rt::Matmul &matmul, bool tf32) {
  std::vector<Call> calls;
  for (int64_t first = 0; first < matmul.batch; first += maxBatch) {
    calls.push_back(callFrom(matmul, first));
    calls.back().problem.tf32 = tf32 && matmul.dtype == rt::DType::F32;
  }
  return calls;
}

Result<bool> isTuningOn() {
  const char *value = std::getenv("KERF_TUNE_MATMULS");
  const std::string setting = value && *value ? value : "1";
  if (setting != "0" && setting != "1")
    return Error{"KERF_TUNE_MATMULS is " + quote(setting),
                 "set it to 1, or to 0 for cuBLASLt's first choice of each algorithm"};
  return setting == "1";
}

} // namespace

Matmuls::Matmuls(const rt::Program &program, int64_t rank, bool tf32) : rank(rank), tf32(tf32) {
  std::set<const rt::Program *> parts;
  for (int64_t other = 0; other < program.numRanks(); ++other) {
    if (!parts.insert(&program.partOf(other)).second)
      continue;
    for (const rt::Instruction &instruction : program.partOf(other).step)
      if (const auto *matmul = std::get_if<rt::Matmul>(&instruction.operation))
        for (const Call &call : callsOf(*matmul, tf32))
          choosers.try_emplace(call.problem, other);
  }
}

Status Matmuls::plan(const rt::Matmul &matmul, char *arena) {
  if (!library)
    KERF_CHECK(cublasLtCreate(library.out()));
  for (const Call &call : callsOf(matmul, tf32)) {
    if (plans.contains(call.problem))
      continue;
    KERF_LET(created, MatmulPlan::create(library, call.problem, call.in(arena)));
    plans.emplace(call.problem, Planned{std::move(created), call.in(arena)});
  }
  return {};
}

Status Matmuls::choose(int ordinal, cudaStream_t stream) {
  size_t workspaceBytes = 0;
  for (const auto &[problem, planned] : plans)
    workspaceBytes = std::max(workspaceBytes, planned.plan.workspaceBytes());
  if (workspaceBytes > 0)
    KERF_CHECK(cudaMalloc(workspace.out(), workspaceBytes));

  KERF_LET(tunes, isTuningOn());
  KERF_LET(opened, AlgorithmCache::open(ordinal));
  cache = std::move(opened);
  for (auto &[problem, planned] : plans) {
    MatmulPlan &plan = planned.plan;
    if (!tunes || choosers.at(problem) != rank || plan.numCandidates() == 1)
      continue;
    if (const auto known = cache.find(problem.str()); known && plan.adopt(*known))
      continue;
    KERF_TRY(plan.adoptFastest(planned.firstUse, workspace, stream));
    cache.keep(problem.str(), plan.algorithm());
  }
  return {};
}

Status Matmuls::agree(Collectives &collectives) {
  struct Choice {
    uint64_t key;
    cublasLtMatmulAlgo_t algorithm;
  };
  // The other ranks leave zeros, so the largest bytes are the chooser's.
  std::vector<Choice> choices;
  choices.reserve(choosers.size());
  for (const auto &[problem, chooser] : choosers)
    choices.push_back(chooser == rank
                          ? Choice{cache.keyOf(problem.str()), plans.at(problem).plan.algorithm()}
                          : Choice());
  KERF_TRY(collectives.takeLargest(std::as_writable_bytes(std::span(choices)),
                                   "the ranks' choice of cuBLASLt algorithms"));

  // A rank with another kind of GPU or another cuBLASLt stays with the heuristic's first choice.
  const Choice *choice = choices.data();
  for (const auto &[problem, chooser] : choosers) {
    if (const auto own = plans.find(problem); own != plans.end() && chooser != rank &&
                                              choice->key == cache.keyOf(problem.str()) &&
                                              !own->second.plan.adopt(choice->algorithm))
      return Error{"cuBLASLt refuses the algorithm that rank " + std::to_string(chooser) +
                       " chose for " + problem.str() + ", and replicas must round alike",
                   "set KERF_TUNE_MATMULS=0 to take cuBLASLt's first choice on every rank"};
    ++choice;
  }
  return {};
}

Status Matmuls::run(const rt::Matmul &matmul, char *arena, cudaStream_t stream) const {
  for (const Call &call : callsOf(matmul, tf32))
    KERF_TRY(plans.at(call.problem).plan.run(call.in(arena), workspace, stream));
  return {};
}

} // namespace kerf::cuda
