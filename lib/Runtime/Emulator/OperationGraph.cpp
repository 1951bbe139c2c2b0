#include "OperationGraph.h"

#include "kerf/Formats/DType.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace kerf::emulator {
namespace {

using Sizes = std::array<int64_t, 4>;

Sizes transposed(const Sizes &sizes) { return {sizes[0], sizes[1], sizes[3], sizes[2]}; }

/// One batch entry of a tensor.
struct Values {
  Sizes sizes = {};
  std::vector<float> elements = {};

  explicit Values(const Sizes &sizes) : sizes(sizes), elements(sizes[1] * sizes[2] * sizes[3]) {}
  /// A dimension of size 1 takes any index.
  float &at(int64_t head, int64_t row, int64_t column) {
    return elements[((sizes[1] > 1 ? head : 0) * sizes[2] + (sizes[2] > 1 ? row : 0)) * sizes[3] +
                    (sizes[3] > 1 ? column : 0)];
  }
  template <typename Visit>
  void forEach(Visit visit) {
    float *element = elements.data();
    for (int64_t head = 0; head < sizes[1]; ++head)
      for (int64_t row = 0; row < sizes[2]; ++row)
        for (int64_t column = 0; column < sizes[3]; ++column)
          visit(*element++, head, row, column);
  }
  Values &roundTo(cudnnDataType_t type) {
    if (dtypeOf(type) == rt::DType::F32)
      return *this;
    for (float &element : elements)
      element = type == CUDNN_DATA_HALF ? rt::fromF16(rt::toF16(element))
                                        : rt::fromBF16(rt::toBF16(element));
    return *this;
  }
};

struct Function {
  size_t arity;
  float (*apply)(float x, float b, float t);
};

/// cuDNN 9.19 keeps scores in powers of two, where a bias near the lowest float overflows.
float addAsCudnn(float x, float b, float) {
  return std::isinf((x + b) * std::numbers::log2e_v<float>) ? (x + b) * INFINITY : x + b;
}

const std::map<int, Function> functions = {
    {CUDNN_POINTWISE_ADD, {2, addAsCudnn}},
    // Like cuDNN's, the softmax of a query that sees no key is zeros.
    {CUDNN_POINTWISE_SUB, {2, [](float x, float b, float) { return x == -INFINITY ? x : x - b; }}},
    {CUDNN_POINTWISE_MUL, {2, [](float x, float b, float) { return x * b; }}},
    {CUDNN_POINTWISE_DIV, {2, [](float x, float b, float) { return x == 0 ? x : x / b; }}},
    {CUDNN_POINTWISE_EXP, {1, [](float x, float, float) { return std::exp(x); }}},
    {CUDNN_POINTWISE_LOG, {1, [](float x, float, float) { return std::log(x); }}},
    {CUDNN_POINTWISE_IDENTITY, {1, [](float x, float, float) { return x; }}},
    {CUDNN_POINTWISE_GEN_INDEX, {1, nullptr}},
    {CUDNN_POINTWISE_CMP_GE, {2, [](float x, float b, float) { return float(x >= b); }}},
    {CUDNN_POINTWISE_CMP_GT, {2, [](float x, float b, float) { return float(x > b); }}},
    {CUDNN_POINTWISE_BINARY_SELECT, {3, [](float x, float b, float t) { return t != 0 ? x : b; }}}};

bool isWellShaped(const GraphOperation &op) {
  const Sizes &x = op.inputs[0].sizes, &result = op.result.sizes;
  switch (op.kind) {
  case GraphOperation::Pointwise: {
    const auto function = functions.find(op.mode);
    auto broadcasts = [&](const GraphTensor &input) {
      return std::ranges::equal(input.sizes, result,
                                [](int64_t a, int64_t b) { return a == 1 || a == b; });
    };
    return function != functions.end() && function->second.arity == op.inputs.size() &&
           x == result && std::ranges::all_of(op.inputs, broadcasts) &&
           (op.mode != CUDNN_POINTWISE_GEN_INDEX || op.axis == 2 || op.axis == 3);
  }
  case GraphOperation::Matmul: {
    const Sizes &b = op.inputs[1].sizes;
    return x[0] == b[0] && x[1] % b[1] == 0 && x[3] == b[2] &&
           result == Sizes{x[0], x[1], x[2], b[3]} && op.inputs[1].width() == 2;
  }
  case GraphOperation::Reduction:
    return (op.mode == CUDNN_REDUCE_TENSOR_ADD || op.mode == CUDNN_REDUCE_TENSOR_MAX) &&
           (result == Sizes{x[0], x[1], x[2], 1} ||
            (x[1] % result[1] == 0 && result == Sizes{x[0], result[1], x[2], x[3]}));
  case GraphOperation::Reshape:
    return result == transposed(x) && op.result.strides == transposed(op.inputs[0].strides);
  case GraphOperation::Convolution:
    return true;
  }
  return false;
}

Values evaluate(const GraphOperation &op, const std::vector<Values *> &inputs) {
  Values result(op.result.sizes), &x = *inputs[0];
  switch (op.kind) {
  case GraphOperation::Pointwise: {
    const auto apply = functions.at(op.mode).apply;
    Values &b = *inputs[inputs.size() > 1], &t = *inputs.back();
    result.forEach([&](float &y, int64_t head, int64_t row, int64_t column) {
      y = !apply ? float(op.axis == 2 ? row : column)
                 : apply(x.at(head, row, column), b.at(head, row, column), t.at(head, row, column));
    });
    break;
  }
  case GraphOperation::Matmul: {
    // Tensor cores take both operands in one type. Adjacent heads of the first share the second's.
    Values a = x, &b = *inputs[1];
    const int64_t group = a.sizes[1] / b.sizes[1], columns = b.sizes[3];
    a.roundTo(op.inputs[1].type).forEach([&](float factor, int64_t head, int64_t row, int64_t k) {
      float *sums = &result.at(head, row, 0), *terms = &b.at(head / group, k, 0);
      for (int64_t column = 0; column < columns; ++column)
        sums[column] += factor * terms[column];
    });
    break;
  }
  case GraphOperation::Reduction: {
    const bool isMax = op.mode == CUDNN_REDUCE_TENSOR_MAX;
    const int64_t group = x.sizes[1] / result.sizes[1];
    std::ranges::fill(result.elements, isMax ? -INFINITY : 0);
    x.forEach([&](float term, int64_t head, int64_t row, int64_t column) {
      float &y = result.at(head / group, row, column);
      y = isMax ? std::max(y, term) : y + term;
    });
    break;
  }
  case GraphOperation::Reshape:
    result.forEach([&](float &y, int64_t head, int64_t i, int64_t j) { y = x.at(head, j, i); });
    break;
  case GraphOperation::Convolution:
    break;
  }
  result.roundTo(op.result.type);
  return result;
}

void transfer(const GraphTensor &tensor, void *address, int64_t entry, Values &values,
              bool stores) {
  const rt::DType dtype = dtypeOf(tensor.type);
  const Sizes &strides = tensor.strides;
  for (int64_t head = 0; head < tensor.sizes[1]; ++head)
    for (int64_t row = 0; row < tensor.sizes[2]; ++row) {
      const int64_t first =
          (tensor.sizes[0] > 1 ? entry : 0) * strides[0] + head * strides[1] + row * strides[2];
      char *start = static_cast<char *>(address) + first * tensor.width();
      float *floats = &values.at(head, row, 0);
      if (stores)
        rt::convert(rt::DType::F32, floats, 1, dtype, start, tensor.sizes[3]);
      else
        rt::convert(dtype, start, strides[3], rt::DType::F32, floats, tensor.sizes[3]);
    }
}

} // namespace

rt::DType dtypeOf(cudnnDataType_t type) {
  return type == CUDNN_DATA_HALF       ? rt::DType::F16
         : type == CUDNN_DATA_BFLOAT16 ? rt::DType::BF16
                                       : rt::DType::F32;
}

int64_t GraphTensor::bytes() const {
  int64_t last = 0;
  for (int dim = 0; dim < 4; ++dim)
    last += (sizes[dim] - 1) * strides[dim];
  return (last + 1) * width();
}

std::string OperationGraph::findFlaw() const {
  std::map<int64_t, GraphTensor> known;
  for (const GraphOperation &op : operations) {
    const std::string name = "the operation that gives tensor " + std::to_string(op.result.id);
    for (const GraphTensor &input : op.inputs) {
      const auto [found, isNew] = known.emplace(input.id, input);
      if (found->second != input)
        return "two tensors have the id " + std::to_string(input.id);
      if (isNew && input.isVirtual)
        return name + " reads a virtual tensor that no earlier one gives";
    }
    if (!known.emplace(op.result.id, op.result).second || op.result.isByValue)
      return name + " overwrites it";
    if (op.convolution && operations.size() > 1)
      return name + " is a convolution, which is emulated only alone";
    if (!isWellShaped(op) || op.result.sizes[0] != operations[0].result.sizes[0])
      return name + " has the wrong operands, or a mode that is not emulated";
  }
  return "";
}

bool OperationGraph::suitsFusedEngines() const {
  std::set<int64_t> written, biases;
  for (const GraphOperation &op : operations) {
    written.insert(op.result.id);
    if (op.kind == GraphOperation::Pointwise && op.mode == CUDNN_POINTWISE_ADD)
      biases.insert(op.inputs.back().id);
  }
  return std::ranges::all_of(storedTensors(), [&](const auto &entry) {
    const auto &[id, tensor] = entry;
    const auto &[sizes, strides] = std::tie(tensor.sizes, tensor.strides);
    if (tensor.width() == 4) {
      // Statistics may be written with strides, but are read as if packed.
      const Sizes packed = {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], sizes[3], 1};
      return tensor.type == CUDNN_DATA_FLOAT &&
             (strides == packed || (written.contains(id) && sizes[3] == 1));
    }
    const int along = strides[3] == 1 || written.contains(id) ? 3 : 2;
    return strides[along] == 1 && tensor.alignment >= 16 &&
           (strides[0] | strides[1] | strides[5 - along]) % 8 == 0 &&
           (biases.contains(id) || (sizes[along] <= 256 && sizes[along] % 8 == 0));
  });
}

std::map<int64_t, GraphTensor> OperationGraph::storedTensors() const {
  std::map<int64_t, GraphTensor> tensors;
  for (const GraphOperation &op : operations) {
    tensors.emplace(op.result.id, op.result);
    for (const GraphTensor &input : op.inputs)
      tensors.emplace(input.id, input);
  }
  std::erase_if(tensors, [](const auto &entry) { return entry.second.isVirtual; });
  return tensors;
}

void OperationGraph::run(const std::map<int64_t, void *> &addresses) const {
  if (const auto &convolution = operations[0].convolution)
    return convolution->run(addresses);
  std::map<int64_t, const GraphOperation *> lastReaders;
  for (const GraphOperation &op : operations)
    for (const GraphTensor &input : op.inputs)
      lastReaders[input.id] = &op;
  for (int64_t entry = 0; entry < operations[0].result.sizes[0]; ++entry) {
    std::map<int64_t, Values> live;
    for (const GraphOperation &op : operations) {
      std::vector<Values *> inputs;
      for (const GraphTensor &input : op.inputs) {
        const auto [found, isNew] = live.try_emplace(input.id, input.sizes);
        if (isNew)
          transfer(input, addresses.at(input.id), entry, found->second, /*stores=*/false);
        inputs.push_back(&found->second);
      }
      Values &result = live.emplace(op.result.id, evaluate(op, inputs)).first->second;
      if (!op.result.isVirtual)
        transfer(op.result, addresses.at(op.result.id), entry, result, /*stores=*/true);
      for (const GraphTensor &input : op.inputs)
        if (lastReaders[input.id] == &op)
          live.erase(input.id);
    }
  }
}

} // namespace kerf::emulator
