#include "OwnKernels.h"

#include "Attention/AttentionKernel.h"
#include "Matmul/Matmuls.h"

#include <algorithm>

namespace kerf::cuda {

static AttentionOperand operandOf(const rt::Strided &view, char *arena) {
  const size_t dims = view.strides.size() - 2;
  AttentionOperand operand;
  operand.data = arena + view.offset;
  std::copy_n(view.strides.begin(), dims, operand.batchStrides);
  operand.rowStride = view.strides[dims];
  operand.columnStride = view.strides[dims + 1];
  return operand;
}

static AttentionProblem problemOf(const rt::attention::Problem &given, char *arena, char *biases) {
  const rt::Attention &op = given.op;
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
    if (biases)
      problem.biases = operandOf(rt::attention::biasesOf(given).view, biases);
    problem.maskIsBool = op.maskType == rt::DType::Bool;
  }
  problem.scale = op.scale;
  problem.causal = op.causal;
  problem.window = op.window;
  if (op.firstPosition)
    problem.firstPosition = reinterpret_cast<const int64_t *>(arena + *op.firstPosition);
  if (const auto dropout = DropoutHash::forRate(op.dropout); op.rowState && dropout.threshold > 0) {
    problem.rowState = operandOf(*op.rowState, arena);
    problem.dropout = dropout;
  }
  if (op.logSumExp)
    problem.logSumExp = operandOf(*op.logSumExp, arena);
  if (op.sinks)
    problem.sinks = operandOf(*op.sinks, arena);
  if (op.keyBegins && op.keyEnds) {
    problem.keyBegins = operandOf(*op.keyBegins, arena);
    problem.keyEnds = operandOf(*op.keyEnds, arena);
  }
  problem.softCap = op.softCap;
  return problem;
}

static AttentionGradProblem gradProblemOf(const rt::AttentionGrad &op, char *arena, char *biases) {
  return {.forward = problemOf({op.forward, &op}, arena, biases),
          .outGrad = operandOf(op.outGrad, arena),
          .queryGrad = operandOf(op.queryGrad, arena),
          .keyGrad = operandOf(op.keyGrad, arena),
          .valueGrad = operandOf(op.valueGrad, arena),
          .scratch = reinterpret_cast<float *>(arena + op.scratch),
          .sinksGrad = op.sinksGrad ? operandOf(*op.sinksGrad, arena) : AttentionOperand()};
}

Status runPlainAttention(const rt::attention::Problem &problem, char *arena, cudaStream_t stream) {
  if (problem.grad)
    KERF_CHECK(launchAttentionGrad(gradProblemOf(*problem.grad, arena, nullptr), stream));
  else
    KERF_CHECK(launchAttention(problemOf(problem, arena, nullptr), stream));
  return {};
}

Status runSplitAttention(const rt::attention::Problem &problem, char *arena, char *workspace,
                         cudaStream_t stream) {
  KERF_CHECK(launchSplitAttention(problemOf(problem, arena, nullptr),
                                  rt::attention::keySplitOf(problem),
                                  reinterpret_cast<float *>(workspace), stream));
  return {};
}

Status runTensorAttention(const rt::attention::Problem &problem, char *arena, char *workspace,
                          cudaStream_t stream) {
  const auto &[op, grad] = problem;
  if (std::max(op.queries, op.keys) > mostTensorRows)
    return Error{"attention in 16 bits takes at most " + std::to_string(mostTensorRows) +
                     " queries and keys",
                 "use --precision f32"};
  if (!grad) {
    KERF_CHECK(launchTensorAttention(problemOf(problem, arena, workspace), stream));
    return {};
  }
  AttentionGradProblem halves = gradProblemOf(*grad, arena, workspace);
  if (rt::attention::isAdditive(op))
    halves.totalPowers =
        reinterpret_cast<float *>(workspace + rt::attention::spareFloatsOf(problem).offset);
  if (op.keyBegins)
    halves.sights = reinterpret_cast<Sight *>(workspace + rt::attention::sightsOffsetOf(problem));
  KERF_CHECK(launchTensorQueryGrad(halves, stream));
  KERF_CHECK(launchTensorKeyGrad(halves, stream));
  return {};
}

Status copyBiases(const rt::attention::Problem &problem, char *arena, char *workspace,
                  cudaStream_t stream) {
  AttentionOperand copy;
  if (problem.op.mask)
    KERF_CHECK(
        spreadMask(problemOf(problem, arena, workspace), /*transposes=*/false, 0, copy, stream));
  return {};
}

Status repairRows(const rt::attention::Problem &problem, char *arena, char *workspace,
                  cudaStream_t stream) {
  if (!rt::attention::isAdditive(problem.op))
    return {};
  AttentionProblem repair = problemOf(problem, arena, workspace);
  if (!problem.op.logSumExp)
    repair.logSumExp = operandOf(rt::attention::spareFloatsOf(problem), workspace);
  repair.repairs = true;
  KERF_CHECK(launchTensorAttention(repair, stream));
  return {};
}

} // namespace kerf::cuda
