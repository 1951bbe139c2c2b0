// cuDNN 9.19 has no single operation for masked attention. Its fused engines recognise the formulas
// spelled out in small operations, and only in this order and with these types: an equivalent graph
// may find no engine, or a slower kernel.

#include "CudnnPlan.h"

#include <algorithm>
#include <cmath>

namespace kerf::cuda::cudnn {
namespace {

/// The tensors with an address, after the operands. Each mask has a -infinity of its own.
enum Extra { Scale = allOperands.size(), Future, Window, Past, One, RowSums, QueryGradSums };

constexpr int64_t idOf(int tensor) { return tensor + 1; }

int64_t floatBytes(const Dims &sizes) {
  return (sizes[0] * sizes[1] * sizes[2] * sizes[3] * 4 + 255) / 256 * 256;
}

class AttentionGraph : public GraphBuilder {
public:
  AttentionGraph(const Shape &shape, Descriptors &descriptors)
      : GraphBuilder(descriptors), shape(shape),
        narrow(shape.dtype == rt::DType::BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_HALF),
        query(operand(Query)), keyColumns(operand(Key, /*isTransposed=*/true)),
        scale(scalar(idOf(Scale))) {
    if (shape.isGrad)
      addGradient();
    else
      addForward();
  }

private:
  Tensor operand(Operand which, bool isTransposed = false) {
    const Dims sizes = shape.sizes(which), strides = shape.strides[which];
    return stored(idOf(which), which == LogSumExp ? CUDNN_DATA_FLOAT : narrow,
                  isTransposed ? transposed(sizes) : sizes,
                  isTransposed ? transposed(strides) : strides, shape.alignment(which));
  }

  Tensor inWorkspace(Extra which, const Dims &sizes) {
    return stored(idOf(which), CUDNN_DATA_FLOAT, sizes, packedStrides(sizes), 16);
  }

  Tensor scores() {
    const Tensor x = apply(CUDNN_POINTWISE_MUL, matmul(query, keyColumns), scale);
    if (!shape.has(Bias))
      return x;
    // A dimension that repeats has a size of 1, and any stride but 0.
    const Dims sizes = shape.sizes(Bias);
    Dims strides = shape.strides[Bias];
    int64_t extent = (shape.keys + 7) / 8 * 8;
    for (int dim : {2, 1, 0}) {
      strides[dim] = strides[dim] ? strides[dim] : extent;
      extent = std::max(extent, sizes[dim] * strides[dim]);
    }
    return apply(CUDNN_POINTWISE_ADD, x, stored(idOf(Bias), narrow, sizes, strides, 16));
  }

  Tensor masked(Tensor x) {
    if (!shape.causal)
      return x;
    const Tensor row = index(x, 2, CUDNN_DATA_INT32), column = index(x, 3, CUDNN_DATA_INT32);
    const Tensor isSeen = compare(CUDNN_POINTWISE_CMP_GE, row, column);
    x = select(isSeen, x, scalar(idOf(Future)));
    if (!shape.window)
      return x;
    const Tensor position = index(x, 2, CUDNN_DATA_FLOAT), key = index(x, 3, CUDNN_DATA_FLOAT);
    const Tensor reach = apply(CUDNN_POINTWISE_ADD, key, scalar(idOf(Window)));
    const Tensor isRecent = compare(CUDNN_POINTWISE_CMP_GT, reach, position);
    return select(isRecent, x, scalar(idOf(Past)));
  }

  void addForward() {
    const Tensor x = masked(scores());
    const Tensor peak = reduce(CUDNN_REDUCE_TENSOR_MAX, x);
    const Tensor powers = apply(CUDNN_POINTWISE_EXP, apply(CUDNN_POINTWISE_SUB, x, peak));
    const Tensor total = reduce(CUDNN_REDUCE_TENSOR_ADD, powers);
    // The pattern includes the logSumExp even where nothing reads it.
    const Tensor logarithm = apply(CUDNN_POINTWISE_LOG, total);
    apply(CUDNN_POINTWISE_ADD, peak, logarithm, shape.hasLogSumExp ? operand(LogSumExp) : Tensor());
    const Tensor weights = apply(CUDNN_POINTWISE_DIV, powers, total, temporary(x.sizes, narrow));
    const Tensor value = operand(Value);
    matmul(weights, value, operand(Out));
  }

  /// `which` = a^T . b, summed over the heads of a group.
  void addKeyGradient(const Tensor &a, const Tensor &b, Operand which) {
    const Tensor columns = transpose(a, narrow), result = operand(which);
    Dims perQueryHead = result.sizes;
    perQueryHead[1] *= shape.group;
    if (shape.group == 1)
      matmul(columns, b, result);
    else
      reduce(CUDNN_REDUCE_TENSOR_ADD, matmul(columns, b, temporary(perQueryHead, narrow)), result);
  }

  void addGradient() {
    const Tensor outGrad = operand(OutGrad), logSumExp = operand(LogSumExp);
    const Tensor sums =
        reduce(CUDNN_REDUCE_TENSOR_ADD, apply(CUDNN_POINTWISE_MUL, outGrad, operand(Out)));
    // The pattern has a factor here, for dropout.
    const Tensor one = scalar(idOf(One));
    const Tensor means = apply(CUDNN_POINTWISE_MUL, sums, one, inWorkspace(RowSums, sums.sizes));

    const Tensor weights =
        apply(CUDNN_POINTWISE_EXP, masked(apply(CUDNN_POINTWISE_SUB, scores(), logSumExp)));
    addKeyGradient(weights, outGrad, ValueGrad);

    Tensor grads = matmul(outGrad, operand(Value, /*isTransposed=*/true));
    grads = apply(CUDNN_POINTWISE_SUB, grads, means);
    grads = apply(CUDNN_POINTWISE_MUL, grads, weights);
    grads = apply(CUDNN_POINTWISE_MUL, grads, scale);
    addKeyGradient(grads, query, KeyGrad);

    // This, and no numerical note of the engine's, says whether the kernel uses atomics.
    const Tensor key = transpose(keyColumns, narrow), queryGrad = operand(QueryGrad);
    if (shape.usesAtomics)
      apply(CUDNN_POINTWISE_IDENTITY, matmul(grads, key, inWorkspace(QueryGradSums, query.sizes)),
            {}, queryGrad);
    else
      matmul(grads, key, queryGrad);
  }

  const Shape &shape;
  cudnnDataType_t narrow;
  Tensor query, keyColumns, scale;
};

} // namespace

Result<std::vector<Descriptor>> Plan::candidatesFor(const Shape &shape, Target target,
                                                    Descriptors &descriptors) {
  constexpr int64_t mostPerMode = 8;
  KERF_LET(graph, AttentionGraph(shape, descriptors).finish(target.handle));
  const cudnnBackendNumericalNote_t varies = CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
  return findEngines(graph, target, mostPerMode, {&varies, shape.usesAtomics ? 0U : 1U},
                     descriptors);
}

Result<Plan> Plan::build(const Shape &shape, Target target) {
  Plan built;
  KERF_LET(candidates, candidatesFor(shape, target, built.descriptors));
  KERF_LET(compiled, compileFirst(candidates, INT64_MAX, built.descriptors));
  built.plan = compiled.plan;
  built.libraryBytes = compiled.workspaceBytes;
  if (shape.isGrad)
    built.ownBytes = floatBytes(shape.sizes(LogSumExp)) +
                     (shape.usesAtomics ? floatBytes(shape.sizes(Query)) : 0);
  return built;
}

Status Plan::run(const Call &call, const PerOperand<char *> &operands, cudnnHandle_t handle,
                 char *workspace) const {
  const Shape &shape = call.shape;
  std::vector<int64_t> ids;
  std::vector<void *> addresses;
  auto bind = [&](bool isUsed, int tensor, void *address) {
    if (!isUsed)
      return;
    ids.push_back(idOf(tensor));
    addresses.push_back(address);
  };
  for (Operand operand : allOperands)
    bind(shape.has(operand), operand, operands[operand]);
  // cuDNN reads these before it returns, so a captured graph holds their values.
  alignas(16) float scale = call.scale, hidden = -INFINITY, window = shape.window, one = 1;
  bind(true, Scale, &scale);
  bind(shape.causal, Future, &hidden);
  bind(shape.window, Window, &window);
  bind(shape.window, Past, &hidden);
  if (shape.isGrad) {
    bind(true, One, &one);
    bind(true, RowSums, workspace);
    bind(shape.usesAtomics, QueryGradSums, workspace + floatBytes(shape.sizes(LogSumExp)));
  }
  return execute(handle, plan, ids, addresses, workspace + ownBytes);
}

} // namespace kerf::cuda::cudnn
