// Operation graphs, written in cuDNN's backend descriptors.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H
#define KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H

#include "Check.h"

#include "kerf/Runtime/AttentionCalls.h"

#include <cudnn.h>

namespace kerf::cuda {

Status check(cudnnStatus_t status, const char *call);

namespace cudnn {

using namespace rt::attention;

using Descriptor = cudnnBackendDescriptor_t;

/// It points at its values, so it lasts only for the call that it is an argument of. One without
/// values is not set.
struct Attribute {
  using Name = cudnnBackendAttributeName_t;

  Attribute(Name name, cudnnBackendAttributeType_t type, const void *values, size_t count = 1)
      : name(name), type(type), values(values), count(count) {}
  Attribute(Name name, const int64_t &value) : Attribute(name, CUDNN_TYPE_INT64, &value) {}
  Attribute(Name name, const bool &value) : Attribute(name, CUDNN_TYPE_BOOLEAN, &value) {}
  Attribute(Name name, const Dims &dims)
      : Attribute(name, CUDNN_TYPE_INT64, dims.data(), dims.size()) {}
  Attribute(Name name, const cudnnDataType_t &value)
      : Attribute(name, CUDNN_TYPE_DATA_TYPE, &value) {}
  Attribute(Name name, const Descriptor &value)
      : Attribute(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, static_cast<const void *>(&value),
                  value != nullptr) {}
  Attribute(Name name, const cudnnHandle_t &value)
      : Attribute(name, CUDNN_TYPE_HANDLE, static_cast<const void *>(&value), value != nullptr) {}

  Name name;
  cudnnBackendAttributeType_t type;
  const void *values;
  size_t count;
};

/// Keeps descriptors for as long as those that refer to them.
class Descriptors {
public:
  /// An empty one, for cuDNN to fill.
  Result<Descriptor> create(cudnnBackendDescriptorType_t type);
  /// A finalized one.
  Result<Descriptor> make(cudnnBackendDescriptorType_t type,
                          std::initializer_list<Attribute> attributes);

private:
  std::vector<Owned<Descriptor, cudnnBackendDestroyDescriptor>> owned;
};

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

} // namespace cudnn
} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_CUDNNGRAPH_H
