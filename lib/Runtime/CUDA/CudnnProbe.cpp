#include "CudnnProbe.h"

#include "LibraryKernels.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace kerf::cuda::cudnn {
namespace {

/// Past the end of cuDNN's tiles, which have up to 128 rows.
constexpr int64_t longLength = 144, shortLength = 80;

constexpr PerOperand<const char *> operandNames = {
    "query",          "key",          "value",         "output", "logSumExp", "output's gradient",
    "query gradient", "key gradient", "value gradient"};

int64_t extentOf(const Shape &shape, Operand operand) {
  int64_t last = 0;
  for (int dim = 0; dim < 4; ++dim)
    last += (shape.sizes(operand)[dim] - 1) * shape.strides[operand][dim];
  return last + 1;
}

/// A call in an arena of its own.
struct Sample {
  Call call;
  int64_t scratch = 0;
  std::vector<char> bytes;

  explicit Sample(const Shape &shape) : call{shape} {
    // The scores then spread over a few units, where the softmax is neither flat nor all in one
    // key.
    call.scale = 3 / std::sqrt(float(shape.headSize));
    std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
    for (Operand operand : allOperands) {
      if (!shape.has(operand))
        continue;
      const rt::DType dtype = shape.typeOf(operand);
      const int64_t count = extentOf(shape, operand);
      call.offsets[operand] = add(count * rt::byteWidth(dtype), shape.alignment(operand));
      if (operand > Value && operand != OutGrad)
        continue;
      std::vector<float> values(count);
      for (float &value : values)
        value = float(random() % 2048) / 1024 - 1;
      rt::convert(rt::DType::F32, values.data(), 1, dtype, &bytes[call.offsets[operand]], count);
    }
    scratch = add(8 * shape.batch * shape.keyHeads * shape.group * shape.queries, 16);
  }

  /// A buffer of NaNs, which is no better aligned than was promised.
  int64_t add(int64_t size, int64_t alignment) {
    const int64_t offset = (std::ssize(bytes) + 255) / 256 * 256 + alignment;
    bytes.resize(offset + size, char(0xff));
    return offset;
  }

  rt::AttentionGrad instruction() const {
    const Shape &shape = call.shape;
    auto view = [&](Operand operand) {
      const auto [batch, head, row, column] = shape.strides[operand];
      return isPerKey(operand) ? rt::Strided{call.offsets[operand], {batch, head, 0, row, column}}
                               : rt::Strided{call.offsets[operand],
                                             {batch, shape.group * head, head, row, column}};
    };
    return {{.dtype = shape.dtype,
             .batch = {shape.batch, shape.keyHeads, shape.group},
             .queries = shape.queries,
             .keys = shape.keys,
             .headSize = shape.headSize,
             .valueSize = shape.valueSize,
             .query = view(Query),
             .key = view(Key),
             .value = view(Value),
             .out = view(Out),
             .scale = call.scale,
             .causal = shape.causal,
             .window = shape.window,
             .logSumExp = shape.hasLogSumExp ? std::optional(view(LogSumExp)) : std::nullopt},
            view(OutGrad),
            view(QueryGrad),
            view(KeyGrad),
            view(ValueGrad),
            scratch};
  }

  /// Runs `work` on a copy of the bytes in device memory, and takes them back.
  template <typename Work>
  Status run(cudaStream_t stream, Work work) {
    DeviceMemory memory;
    KERF_CHECK(cudaMalloc(memory.out(), bytes.size()));
    KERF_CHECK(cudaMemcpyAsync(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
    void *start = memory;
    KERF_TRY(work(static_cast<char *>(start)));
    KERF_CHECK(cudaMemcpyAsync(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost, stream));
    KERF_CHECK(cudaStreamSynchronize(stream));
    return {};
  }

  /// The gaps between rows are included: they belong to other tensors, and must stay NaNs.
  std::vector<float> read(Operand operand) const {
    std::vector<float> values(extentOf(call.shape, operand));
    rt::convert(call.shape.typeOf(operand), &bytes[call.offsets[operand]], 1, rt::DType::F32,
                values.data(), std::ssize(values));
    return values;
  }
};

std::string compare(Operand operand, const Sample &fused, const Sample &portable) {
  const std::vector<float> actual = fused.read(operand), expected = portable.read(operand);
  float largest = 1.0f / 16;
  for (float value : expected)
    largest = std::fmax(largest, std::abs(value));
  // Eight roundings. cuDNN also rounds the weights, their gradients, and each head's part of a sum.
  const bool isCoarse = fused.call.shape.typeOf(operand) == rt::DType::BF16;
  const float tolerance = largest * (isCoarse ? 0x1p-5f : 0x1p-8f);
  for (size_t i = 0; i < expected.size(); ++i)
    if (std::isnan(expected[i]) ? !std::isnan(actual[i])
                                : !(std::abs(actual[i] - expected[i]) <= tolerance))
      return std::string("its ") + operandNames[operand] + " has " + std::to_string(actual[i]) +
             " where the portable kernel's has " + std::to_string(expected[i]);
  return "";
}

} // namespace

Shape shrink(const Shape &shape) {
  Shape small = shape;
  for (int64_t *count : {&small.batch, &small.keyHeads, &small.group})
    *count = std::min<int64_t>(*count, 2);
  small.queries = std::min(shape.queries, shape.queries < shape.keys ? shortLength : longLength);
  small.keys = std::min(shape.keys, shape.keys < shape.queries ? shortLength : longLength);
  small.window = std::min(shape.window, (small.queries + 2) / 3);
  for (Operand operand : allOperands) {
    if (!shape.has(operand))
      continue;
    const Dims sizes = shape.sizes(operand), &strides = shape.strides[operand];
    std::array inwardFirst = {2, 1, 0};
    std::ranges::sort(inwardFirst, {},
                      [&](int dim) { return std::pair(strides[dim], sizes[dim]); });
    int64_t extent = sizes[3], smallExtent = sizes[3];
    for (int dim : inwardFirst) {
      small.strides[operand][dim] = smallExtent + (strides[dim] > extent ? 8 : 0);
      extent = strides[dim] * sizes[dim];
      smallExtent = small.strides[operand][dim] * small.sizes(operand)[dim];
    }
  }
  return small;
}

Result<std::string> findMismatch(const Shape &shape, const Plan &plan, cudnnHandle_t handle,
                                 cudaStream_t stream) {
  Sample portable(shape), fused = portable;
  const rt::AttentionGrad grad = portable.instruction();
  KERF_TRY(portable.run(stream, [&](char *at) { return runAttention(grad.forward, at, stream); }));
  if (shape.isGrad) {
    fused = portable;
    KERF_TRY(portable.run(stream, [&](char *at) { return runAttentionGrad(grad, at, stream); }));
  }
  DeviceMemory workspace;
  KERF_CHECK(cudaMalloc(workspace.out(), std::max<int64_t>(plan.workspaceBytes(), 1)));
  KERF_TRY(
      fused.run(stream, [&](char *at) { return plan.run(fused.call, handle, at, workspace); }));

  for (Operand operand : {Out, LogSumExp, QueryGrad, KeyGrad, ValueGrad})
    if (shape.has(operand))
      if (std::string mismatch = compare(operand, fused, portable); !mismatch.empty())
        return mismatch;
  return std::string();
}

} // namespace kerf::cuda::cudnn
