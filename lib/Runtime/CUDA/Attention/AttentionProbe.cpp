#include "AttentionProbe.h"

#include "OwnKernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace kerf::cuda {

using namespace rt::attention;

namespace {

/// Past the end of every kernel's tiles, which have up to 128 rows.
constexpr int64_t longLength = 144, shortLength = 80;

constexpr std::pair<Operand, const char *> results[] = {{Out, "output"},
                                                        {LogSumExp, "logSumExp"},
                                                        {QueryGrad, "query gradient"},
                                                        {KeyGrad, "key gradient"},
                                                        {ValueGrad, "value gradient"}};

int64_t extentOf(const Shape &shape, Operand operand) {
  int64_t last = 0;
  for (int dim = 0; dim < 4; ++dim)
    last += (shape.sizes(operand)[dim] - 1) * shape.strides[operand][dim];
  return last + 1;
}

/// Runs `work` on a copy of the bytes in device memory, and takes them back.
Status runOn(std::vector<char> &bytes, cudaStream_t stream,
             const std::function<Status(char *)> &work) {
  DeviceMemory memory;
  KERF_CHECK(cudaMalloc(memory.out(), bytes.size()));
  KERF_CHECK(cudaMemcpyAsync(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
  KERF_TRY(work(memory.bytes()));
  KERF_CHECK(cudaMemcpyAsync(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));
  return {};
}

/// The gaps between rows are included: they belong to other tensors, and must stay NaNs.
std::vector<float> read(const std::vector<char> &bytes, const Call &call, Operand operand) {
  std::vector<float> values(extentOf(call.shape, operand));
  rt::convert(call.shape.typeOf(operand), &bytes[call.offsets[operand]], 1, rt::DType::F32,
              values.data(), std::ssize(values));
  return values;
}

/// Eight roundings of the largest value are allowed. The fast kernels also round the weights and
/// their gradients, and cuDNN each head's part of a sum.
std::string compare(const std::vector<float> &actual, const std::vector<float> &expected,
                    rt::DType dtype) {
  constexpr float hugeBias = -1e4;
  float largest = 1.0f / 16;
  for (float value : expected)
    largest = value < hugeBias ? largest : std::fmax(largest, std::abs(value));
  const float tolerance = largest * (dtype == rt::DType::BF16 ? 0x1p-5f : 0x1p-8f);
  for (size_t i = 0; i < expected.size(); ++i)
    if (std::isnan(expected[i])  ? !std::isnan(actual[i])
        : expected[i] < hugeBias ? !(actual[i] < hugeBias)
                                 : !(std::abs(actual[i] - expected[i]) <= tolerance))
      return std::to_string(actual[i]) + " where the plain kernel's has " +
             std::to_string(expected[i]);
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
    if (!shape.has(operand) || operand == Bias)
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

/// A buffer of NaNs, which is no better aligned than was promised.
int64_t AttentionProbe::add(int64_t size, int64_t alignment) {
  const int64_t offset = (std::ssize(bytes) + 255) / 256 * 256 + alignment;
  bytes.resize(offset + size, char(0xff));
  return offset;
}

/// It hides every fifth key, all keys from the first row, and a whole tile on the left from the
/// last. If it adds, the second row has the lowest number throughout, as exported masks do for
/// padding.
void AttentionProbe::addMask() {
  Shape &shape = asCall.shape;
  const Dims sizes = shape.sizes(Bias);
  const int64_t rows = sizes[0] * sizes[1] * sizes[2];
  const float lowest = shape.dtype == rt::DType::F16 ? rt::fromF16(0xfbff) : rt::fromBF16(0xff7f);
  std::vector<float> values(rows * shape.keys);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const bool hides = i % 5 == 1 ||
                       (i / shape.keys == rows - 1 && i % shape.keys < shape.keys * 9 / 10) ||
                       (rows > 1 && i / shape.keys == 0);
    const float bias = rows > 2 && i / shape.keys == 1 ? lowest : float(i % 7) / 4;
    values[i] = shape.maskIsBool ? !hides : hides ? -INFINITY : bias;
  }
  rt::Attention &op = grad.forward;
  op.maskType = shape.maskIsBool ? rt::DType::Bool : shape.dtype;
  const int64_t offset = add(std::ssize(values) * rt::byteWidth(op.maskType), 16);
  if (shape.maskIsBool)
    std::ranges::copy(values, bytes.begin() + offset);
  else
    rt::convert(rt::DType::F32, values.data(), 1, shape.dtype, &bytes[offset], std::ssize(values));

  Dims strides = packedStrides(sizes);
  for (int dim = 0; dim < 3; ++dim)
    strides[dim] = sizes[dim] > 1 ? strides[dim] : 0;
  op.mask = {offset, {strides[0], shape.group * strides[1], strides[1], strides[2], 1}};
  const std::vector<int64_t> copied = biasesOf(problem()).view.strides;
  shape.strides[Bias] = {copied[0], copied[2], copied[3], 1};
}

void AttentionProbe::addKeyRanges() {
  rt::Attention &op = grad.forward;
  std::vector<int32_t> bounds(2 * op.queries);
  for (int64_t query = 0; query < op.queries; ++query) {
    bounds[2 * query] = int32_t(query < 70 ? 0 : query < 130 ? 70 : query - 3);
    bounds[2 * query + 1] = int32_t(query == 100 ? 0 : query + 66);
  }
  setKeyRanges(bounds);
}

void AttentionProbe::addDecodingFeatures() {
  rt::Attention &op = grad.forward;
  std::vector<int32_t> bounds;
  for (int64_t query = 0; query < op.queries; ++query)
    bounds.insert(bounds.end(), {int32_t(op.keys / 32 + query), int32_t(op.keys - op.keys / 48)});
  setKeyRanges(bounds);
  op.softCap = 4;
  constexpr float sink = 1;
  op.sinks = {add(sizeof sink, 16), {0, 0, 0, 0, 1}};
  std::memcpy(&bytes[op.sinks->offset], &sink, sizeof sink);
}

void AttentionProbe::setKeyRanges(const std::vector<int32_t> &bounds) {
  rt::Attention &op = grad.forward;
  const int64_t offset = add(8 * op.queries, 16);
  std::memcpy(&bytes[offset], bounds.data(), 8 * op.queries);
  op.keyBegins = {offset, {0, 0, 0, 2, 1}};
  op.keyEnds = {offset + 4, {0, 0, 0, 2, 1}};
}

AttentionProbe::AttentionProbe(const Shape &small, bool drops) : asCall{small} {
  const Shape &shape = asCall.shape;
  // The scores then spread over a few units, where the softmax is neither flat nor all in one key.
  asCall.scale = 3 / std::sqrt(float(shape.headSize));
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  for (Operand operand : allOperands) {
    if (!shape.has(operand) || operand == Bias)
      continue;
    const rt::DType dtype = shape.typeOf(operand);
    const int64_t count = extentOf(shape, operand);
    asCall.offsets[operand] = add(count * rt::byteWidth(dtype), shape.alignment(operand));
    if (operand > Value && operand != OutGrad)
      continue;
    std::vector<float> values(count);
    for (float &value : values)
      value = float(random() % 2048) / 1024 - 1;
    rt::convert(rt::DType::F32, values.data(), 1, dtype, &bytes[asCall.offsets[operand]], count);
  }

  auto view = [&](Operand operand) {
    const auto [batch, head, row, column] = shape.strides[operand];
    const int64_t offset = asCall.offsets[operand];
    return isPerKey(operand) ? rt::Strided{offset, {batch, head, 0, row, column}}
                             : rt::Strided{offset, {batch, shape.group * head, head, row, column}};
  };
  const int64_t perKeyHead = shape.group * shape.queries, perEntry = shape.keyHeads * perKeyHead;
  const int64_t wordBytes = 8 * shape.batch * perEntry;
  grad = {{.dtype = shape.dtype,
           .batch = {shape.batch, shape.keyHeads, shape.group},
           .queries = shape.queries,
           .keys = shape.keys,
           .headSize = shape.headSize,
           .valueSize = shape.valueSize,
           .query = view(Query),
           .key = view(Key),
           .value = view(Value),
           .out = view(Out),
           .scale = asCall.scale,
           .causal = shape.causal,
           .window = shape.window,
           .logSumExp = shape.hasLogSumExp ? std::optional(view(LogSumExp)) : std::nullopt},
          view(OutGrad),
          view(QueryGrad),
          view(KeyGrad),
          view(ValueGrad),
          add(wordBytes, 16)};
  if (drops) {
    grad.forward.rowState = {add(wordBytes, 16), {perEntry, perKeyHead, shape.queries, 1, 1}};
    grad.forward.dropout = 0.25;
    std::generate(bytes.end() - wordBytes, bytes.end(), std::ref(random));
  }
  if (shape.has(Bias))
    addMask();
}

Result<std::string> AttentionProbe::findMismatch(cudaStream_t stream, int64_t workspaceBytes,
                                                 const Work &work) const {
  const Shape &shape = asCall.shape;
  std::vector<char> plain = bytes, fast = bytes;
  KERF_TRY(runOn(plain, stream,
                 [&](char *at) { return runPlainAttention({grad.forward}, at, stream); }));
  if (shape.isGrad) {
    fast = plain;
    KERF_TRY(
        runOn(plain, stream, [&](char *at) { return runPlainAttention(problem(), at, stream); }));
  }
  DeviceMemory workspace;
  KERF_CHECK(cudaMalloc(workspace.out(), std::max<int64_t>(workspaceBytes, 1)));
  KERF_TRY(runOn(fast, stream, [&](char *at) { return work(at, workspace.bytes()); }));

  for (const auto &[operand, name] : results)
    if (shape.has(operand))
      if (const std::string mismatch = compare(read(fast, asCall, operand),
                                               read(plain, asCall, operand), shape.typeOf(operand));
          !mismatch.empty())
        return std::string("its ") + name + " has " + mismatch;
  return std::string();
}

} // namespace kerf::cuda
