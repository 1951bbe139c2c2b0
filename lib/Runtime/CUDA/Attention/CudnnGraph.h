// Operation graphs, written in cuDNN's backend descriptors.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H
#define KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H

#include "CudnnDescriptors.h"

#include "kerf/Runtime/AttentionCalls.h"

namespace kerf::cuda::cudnn {

using namespace rt::attention;

struct Tensor {
  Descriptor descriptor = nullptr;
  Dims sizes = {}, strides = {};
};

constexpr Dims transposed(const Dims &dims) { return {dims[0], dims[1], dims[3], dims[2]}; }

/// Each operation returns its result, which is a new temporary of F32s unless `result` is given. So
/// that operations can nest, the first error waits for `finish`.
class GraphBuilder {
public:
  explicit GraphBuilder(Descriptors &descriptors) : descriptors(descriptors) {}

  /// An execution gives these an address under their `id`: on the device, and on the host.
  Tensor stored(int64_t id, cudnnDataType_t type, const Dims &sizes, const Dims &strides,
                int64_t alignment);
  Tensor scalar(int64_t id);
  /// What cuDNN calls virtual. It has no address.
  Tensor temporary(const Dims &sizes, cudnnDataType_t type = CUDNN_DATA_FLOAT);

  Tensor apply(cudnnPointwiseMode_t mode, const Tensor &x, const Tensor &b = {},
               Tensor result = {});
  Tensor compare(cudnnPointwiseMode_t mode, const Tensor &x, const Tensor &b);
  Tensor select(const Tensor &condition, const Tensor &ifTrue, const Tensor &ifFalse);
  /// Each element's index along `axis`.
  Tensor index(const Tensor &x, int64_t axis, cudnnDataType_t type);
  Tensor matmul(const Tensor &a, const Tensor &b, Tensor result = {});
  /// Along the columns, or down to the sizes of `result`.
  Tensor reduce(cudnnReduceTensorOp_t mode, const Tensor &x, Tensor result = {});
  Tensor transpose(const Tensor &x, cudnnDataType_t type);

  /// `handle` may be null.
  Result<Descriptor> finish(cudnnHandle_t handle);

private:
  Descriptor make(cudnnBackendDescriptorType_t type, std::initializer_list<Attribute> attributes);
  Tensor tensor(int64_t id, cudnnDataType_t type, const Dims &sizes, const Dims &strides,
                int64_t alignment, bool isByValue = false);
  Tensor pointwise(cudnnPointwiseMode_t mode, cudnnDataType_t precision,
                   const std::array<Tensor, 3> &inputs, const Tensor &result, int64_t axis = -1);

  /// The caller's ids are less than this.
  static constexpr int64_t firstTemporary = 100;

  Descriptors &descriptors;
  std::vector<Descriptor> operations;
  int64_t nextTemporary = firstTemporary;
  Status status;
};

} // namespace kerf::cuda::cudnn

#endif // KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H
