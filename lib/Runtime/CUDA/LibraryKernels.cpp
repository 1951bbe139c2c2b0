#include "LibraryKernels.h"

#include "AttentionKernel.h"
#include "Matmuls.h"
#include "ScatterAddKernel.h"

#include <algorithm>

namespace kerf::cuda {

static_assert(attentionBatchDims == rt::maxAttentionBatchDims);

static AttentionOperand operandOf(const rt::Strided &view, char *arena) {
  const size_t dims = view.strides.size() - 2;
  AttentionOperand operand;
  operand.data = arena + view.offset;
  std::copy_n(view.strides.begin(), dims, operand.batchStrides);
  operand.rowStride = view.strides[dims];
  operand.columnStride = view.strides[dims + 1];
  return operand;
}

static AttentionProblem problemOf(const rt::Attention &op, char *arena) {
  AttentionProblem problem;
  problem.dtype = cudaTypeOf(op.dtype);
  std::ranges::copy(op.batch, problem.batch);
  problem.queries = op.queries;
  problem.keys = op.keys;
  problem.headSize = op.headSize;
  problem.valueSize = op.valueSize;
  problem.query = operandOf(op.query, arena);
  problem.key = operandOf(op.key, arena);
  problem.value = operandOf(op.value, arena);
  problem.out = operandOf(op.out, arena);
  if (op.mask) {
    problem.mask = operandOf(*op.mask, arena);
    problem.maskIsBool = op.maskType == rt::DType::Bool;
  }
  problem.scale = op.scale;
  problem.causal = op.causal;
  problem.window = op.window;
  if (op.firstPosition)
    problem.firstPosition = reinterpret_cast<const int64_t *>(arena + *op.firstPosition);
  if (op.rowState) {
    problem.rowState = operandOf(*op.rowState, arena);
    problem.dropout = DropoutHash::forRate(op.dropout);
  }
  if (op.logSumExp)
    problem.logSumExp = operandOf(*op.logSumExp, arena);
  return problem;
}

Status runAttention(const rt::Attention &op, char *arena, cudaStream_t stream) {
  const AttentionProblem problem = problemOf(op, arena);
  KERF_CHECK(launchAttention(problem, stream));
  return {};
}

Status runAttentionGrad(const rt::AttentionGrad &op, char *arena, cudaStream_t stream) {
  const AttentionGradProblem problem = {.forward = problemOf(op.forward, arena),
                                        .outGrad = operandOf(op.outGrad, arena),
                                        .queryGrad = operandOf(op.queryGrad, arena),
                                        .keyGrad = operandOf(op.keyGrad, arena),
                                        .valueGrad = operandOf(op.valueGrad, arena),
                                        .scratch = reinterpret_cast<float *>(arena + op.scratch)};
  KERF_CHECK(launchAttentionGrad(problem, stream));
  return {};
}

Status runScatterAdd(const rt::ScatterAdd &op, char *arena, cudaStream_t stream) {
  const ScatterAddProblem problem = {.dtype = cudaTypeOf(op.dtype),
                                     .batch = op.batch,
                                     .count = op.count,
                                     .rows = op.rows,
                                     .width = op.width,
                                     .updates = arena + op.updates,
                                     .indices = reinterpret_cast<int64_t *>(arena + op.indices),
                                     .out = arena + op.out};
  KERF_CHECK(launchScatterAdd(problem, stream));
  return {};
}

} // namespace kerf::cuda
