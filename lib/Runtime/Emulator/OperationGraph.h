// What a cuDNN operation graph means. Tensors are [batch, head, row, column].

#ifndef KERF_RUNTIME_EMULATOR_OPERATIONGRAPH_H
#define KERF_RUNTIME_EMULATOR_OPERATIONGRAPH_H

#include "GraphConvolution.h"

#include <cudnn.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kerf::emulator {

rt::DType dtypeOf(cudnnDataType_t type);

struct GraphTensor {
  int64_t id;
  cudnnDataType_t type;
  std::array<int64_t, 4> sizes, strides;
  int64_t alignment;
  bool isVirtual, isByValue;

  int64_t width() const { return type == CUDNN_DATA_HALF || type == CUDNN_DATA_BFLOAT16 ? 2 : 4; }
  /// From the first element to the end of the last.
  int64_t bytes() const;
  bool operator==(const GraphTensor &) const = default;
};

struct GraphOperation {
  enum Kind { Pointwise, Matmul, Reduction, Reshape, Convolution } kind;
  std::vector<GraphTensor> inputs;
  GraphTensor result;
  int mode = 0; ///< A cudnnPointwiseMode_t or a cudnnReduceTensorOp_t.
  int64_t axis = -1;
  /// It is alone in its graph, which sees its tensors as rows of elements.
  std::optional<GraphConvolution> convolution = {};
};

struct OperationGraph {
  std::vector<GraphOperation> operations;
  cudnnBackendNumericalNote_t note = CUDNN_NUMERICAL_NOTE_TENSOR_CORE; ///< Of its engine.

  /// Why the graph is not well formed, or "".
  std::string findFlaw() const;
  /// Whether its layouts are ones that the fused attention engines read correctly.
  bool suitsFusedEngines() const;
  /// The tensors that need an address.
  std::map<int64_t, GraphTensor> storedTensors() const;
  /// Each result is rounded to its tensor's type.
  void run(const std::map<int64_t, void *> &addresses) const;
};

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_OPERATIONGRAPH_H
