#include "CudnnGraph.h"

namespace kerf::cuda::cudnn {

Descriptor GraphBuilder::make(cudnnBackendDescriptorType_t type,
                              std::initializer_list<Attribute> attributes) {
  if (!status.ok())
    return nullptr;
  const Result<Descriptor> made = descriptors.make(type, attributes);
  if (made.ok())
    return *made;
  status = made.error();
  return nullptr;
}

Tensor GraphBuilder::tensor(int64_t id, cudnnDataType_t type, const Dims &sizes,
                            const Dims &strides, int64_t alignment, bool isByValue) {
  return {
      make(CUDNN_BACKEND_TENSOR_DESCRIPTOR, {{CUDNN_ATTR_TENSOR_UNIQUE_ID, id},
                                             {CUDNN_ATTR_TENSOR_DATA_TYPE, type},
                                             {CUDNN_ATTR_TENSOR_DIMENSIONS, sizes},
                                             {CUDNN_ATTR_TENSOR_STRIDES, strides},
                                             {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, alignment},
                                             {CUDNN_ATTR_TENSOR_IS_VIRTUAL, id >= firstTemporary},
                                             {CUDNN_ATTR_TENSOR_IS_BY_VALUE, isByValue}}),
      sizes, strides};
}

Tensor GraphBuilder::stored(int64_t id, cudnnDataType_t type, const Dims &sizes,
                            const Dims &strides, int64_t alignment) {
  return tensor(id, type, sizes, strides, alignment);
}

Tensor GraphBuilder::scalar(int64_t id) {
  return tensor(id, CUDNN_DATA_FLOAT, {1, 1, 1, 1}, {1, 1, 1, 1}, 16, /*isByValue=*/true);
}

Tensor GraphBuilder::temporary(const Dims &sizes, cudnnDataType_t type) {
  return tensor(nextTemporary++, type, sizes, packedStrides(sizes), 16);
}

Tensor GraphBuilder::pointwise(cudnnPointwiseMode_t mode, cudnnDataType_t precision,
                               const std::array<Tensor, 3> &inputs, const Tensor &result,
                               int64_t axis) {
  const Descriptor function =
      make(CUDNN_BACKEND_POINTWISE_DESCRIPTOR,
           {{CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, &mode},
            {CUDNN_ATTR_POINTWISE_MATH_PREC, precision},
            {CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, &axis, axis >= 0}});
  operations.push_back(make(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
                            {{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function},
                             {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, inputs[0].descriptor},
                             {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, inputs[1].descriptor},
                             {CUDNN_ATTR_OPERATION_POINTWISE_TDESC, inputs[2].descriptor},
                             {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result.descriptor}}));
  return result;
}

Tensor GraphBuilder::apply(cudnnPointwiseMode_t mode, const Tensor &x, const Tensor &b,
                           Tensor result) {
  return pointwise(mode, CUDNN_DATA_FLOAT, {x, b}, result.descriptor ? result : temporary(x.sizes));
}

Tensor GraphBuilder::compare(cudnnPointwiseMode_t mode, const Tensor &x, const Tensor &b) {
  return pointwise(mode, CUDNN_DATA_BOOLEAN, {x, b}, temporary(x.sizes, CUDNN_DATA_BOOLEAN));
}

Tensor GraphBuilder::select(const Tensor &condition, const Tensor &ifTrue, const Tensor &ifFalse) {
  return pointwise(CUDNN_POINTWISE_BINARY_SELECT, CUDNN_DATA_FLOAT, {ifTrue, ifFalse, condition},
                   temporary(ifTrue.sizes));
}

Tensor GraphBuilder::index(const Tensor &x, int64_t axis, cudnnDataType_t type) {
  return pointwise(CUDNN_POINTWISE_GEN_INDEX, CUDNN_DATA_FLOAT, {x}, temporary(x.sizes, type),
                   axis);
}

Tensor GraphBuilder::matmul(const Tensor &a, const Tensor &b, Tensor result) {
  if (!result.descriptor)
    result = temporary({a.sizes[0], a.sizes[1], a.sizes[2], b.sizes[3]});
  const Descriptor product =
      make(CUDNN_BACKEND_MATMUL_DESCRIPTOR, {{CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT}});
  operations.push_back(make(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR,
                            {{CUDNN_ATTR_OPERATION_MATMUL_DESC, product},
                             {CUDNN_ATTR_OPERATION_MATMUL_ADESC, a.descriptor},
                             {CUDNN_ATTR_OPERATION_MATMUL_BDESC, b.descriptor},
                             {CUDNN_ATTR_OPERATION_MATMUL_CDESC, result.descriptor}}));
  return result;
}

Tensor GraphBuilder::reduce(cudnnReduceTensorOp_t mode, const Tensor &x, Tensor result) {
  if (!result.descriptor)
    result = temporary({x.sizes[0], x.sizes[1], x.sizes[2], 1});
  const Descriptor reduction =
      make(CUDNN_BACKEND_REDUCTION_DESCRIPTOR,
           {{CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, &mode},
            {CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT}});
  operations.push_back(make(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
                            {{CUDNN_ATTR_OPERATION_REDUCTION_DESC, reduction},
                             {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x.descriptor},
                             {CUDNN_ATTR_OPERATION_REDUCTION_YDESC, result.descriptor}}));
  return result;
}

// A reshape views the same memory through other strides.
Tensor GraphBuilder::transpose(const Tensor &x, cudnnDataType_t type) {
  const Tensor result =
      tensor(nextTemporary++, type, transposed(x.sizes), transposed(x.strides), 16);
  operations.push_back(make(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
                            {{CUDNN_ATTR_OPERATION_RESHAPE_XDESC, x.descriptor},
                             {CUDNN_ATTR_OPERATION_RESHAPE_YDESC, result.descriptor}}));
  return result;
}

Result<Descriptor> GraphBuilder::finish(cudnnHandle_t handle) {
  KERF_TRY(status);
  return descriptors.make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                          {{CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                            static_cast<const void *>(operations.data()), operations.size()},
                           {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle}});
}

} // namespace kerf::cuda::cudnn
