// What stands behind a cudnnBackendDescriptor_t.

#ifndef KERF_RUNTIME_EMULATOR_CUDNNDESCRIPTOR_H
#define KERF_RUNTIME_EMULATOR_CUDNNDESCRIPTOR_H

#include "OperationGraph.h"

#include <algorithm>
#include <bit>

namespace kerf::emulator::backend {

using Name = cudnnBackendAttributeName_t;
constexpr auto success = CUDNN_STATUS_SUCCESS, badParameter = CUDNN_STATUS_BAD_PARAM,
               unsupported = CUDNN_STATUS_NOT_SUPPORTED;
constexpr auto descriptorType = CUDNN_TYPE_BACKEND_DESCRIPTOR;

struct Descriptor {
  cudnnBackendDescriptorType_t kind;
  bool isFinal = false;
  std::map<Name, std::vector<int64_t>> values = {}; ///< Each widened to 64 bits.
  /// An operation has its own, and what is made from operations has theirs.
  OperationGraph graph = {};

  int64_t get(Name name, int64_t otherwise = 0) const {
    const auto found = values.find(name);
    return found == values.end() ? otherwise : found->second[0];
  }
  const Descriptor &follow(Name name) const { return *std::bit_cast<Descriptor *>(get(name)); }

  GraphTensor tensor() const {
    GraphTensor result = {.id = get(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                          .type = cudnnDataType_t(get(CUDNN_ATTR_TENSOR_DATA_TYPE)),
                          .alignment = get(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT),
                          .isVirtual = get(CUDNN_ATTR_TENSOR_IS_VIRTUAL) != 0,
                          .isByValue = get(CUDNN_ATTR_TENSOR_IS_BY_VALUE) != 0};
    std::copy_n(values.at(CUDNN_ATTR_TENSOR_DIMENSIONS).begin(), 4, result.sizes.begin());
    std::copy_n(values.at(CUDNN_ATTR_TENSOR_STRIDES).begin(), 4, result.strides.begin());
    return result;
  }

  /// The last of `tensors` is the result.
  void becomeOperation(GraphOperation::Kind what, std::initializer_list<Name> tensors, int mode = 0,
                       int64_t axis = -1) {
    GraphOperation &op = graph.operations.emplace_back(GraphOperation{what, {}, {}, mode, axis});
    for (Name name : tensors)
      if (values.contains(name))
        op.inputs.push_back(follow(name).tensor());
    op.result = op.inputs.back();
    op.inputs.pop_back();
  }

  cudnnStatus_t becomeConvolution();
  cudnnStatus_t finalize();
};

inline Descriptor &unwrap(cudnnBackendDescriptor_t handle) {
  return *static_cast<Descriptor *>(handle);
}

} // namespace kerf::emulator::backend

#endif // KERF_RUNTIME_EMULATOR_CUDNNDESCRIPTOR_H
