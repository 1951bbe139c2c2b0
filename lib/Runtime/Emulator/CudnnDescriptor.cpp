// cuDNN's calls that make descriptors. An attribute that is not listed here is refused.

#include "CudnnDescriptor.h"

#include "Cudnn.h"
#include "Machine.h"
#include "Streams.h"

#include <bit>
#include <cstring>

namespace kerf::emulator::backend {
namespace {

struct Field {
  cudnnBackendAttributeType_t type;
  bool isRequired = true;
  /// Of an attribute that names a descriptor. Any operation stands for all of them.
  cudnnBackendDescriptorType_t kind = {};
  int64_t count = 1; ///< 0 for any.
};

constexpr Field tensorField = {descriptorType, true, CUDNN_BACKEND_TENSOR_DESCRIPTOR};
constexpr Field optionalTensor = {descriptorType, false, CUDNN_BACKEND_TENSOR_DESCRIPTOR};

constexpr Field numbers = {.type = CUDNN_TYPE_INT64, .count = 0};

/// The attributes of one of the three convolutions.
struct ConvolutionNames {
  Name alpha, beta, windows;
  Name tensors[3]; ///< By GraphConvolution::Role.
  GraphConvolution::Role written;

  std::map<Name, Field> fields() const {
    return {{alpha, {CUDNN_TYPE_FLOAT}},
            {beta, {CUDNN_TYPE_FLOAT}},
            {windows, {descriptorType, true, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR}},
            {tensors[0], tensorField},
            {tensors[1], tensorField},
            {tensors[2], tensorField}};
  }
};

constexpr ConvolutionNames forward = {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                                      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
                                      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                                      {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                                       CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                                       CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W},
                                      GraphConvolution::Y};
constexpr ConvolutionNames backwardData = {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                                           CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
                                           CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                                           {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                                            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                                            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W},
                                           GraphConvolution::X};
constexpr ConvolutionNames backwardFilter = {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                                             CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
                                             CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
                                             {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
                                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW},
                                             GraphConvolution::W};

const ConvolutionNames *namesOf(cudnnBackendDescriptorType_t kind) {
  return kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR           ? &forward
         : kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR   ? &backwardData
         : kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR ? &backwardFilter
                                                                                  : nullptr;
}

const std::map<cudnnBackendDescriptorType_t, std::map<Name, Field>> schema = {
    {CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
     {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, {CUDNN_TYPE_DATA_TYPE}},
      {CUDNN_ATTR_CONVOLUTION_CONV_MODE, {CUDNN_TYPE_CONVOLUTION_MODE}},
      {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {CUDNN_TYPE_INT64}},
      {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, numbers},
      {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, numbers},
      {CUDNN_ATTR_CONVOLUTION_DILATIONS, numbers},
      {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, numbers}}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, forward.fields()},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, backwardData.fields()},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, backwardFilter.fields()},
    {CUDNN_BACKEND_TENSOR_DESCRIPTOR,
     {{CUDNN_ATTR_TENSOR_UNIQUE_ID, {CUDNN_TYPE_INT64}},
      {CUDNN_ATTR_TENSOR_DATA_TYPE, {CUDNN_TYPE_DATA_TYPE}},
      {CUDNN_ATTR_TENSOR_DIMENSIONS, {.type = CUDNN_TYPE_INT64, .count = 0}},
      {CUDNN_ATTR_TENSOR_STRIDES, {.type = CUDNN_TYPE_INT64, .count = 0}},
      {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {CUDNN_TYPE_INT64}},
      {CUDNN_ATTR_TENSOR_IS_VIRTUAL, {CUDNN_TYPE_BOOLEAN, false}},
      {CUDNN_ATTR_TENSOR_IS_BY_VALUE, {CUDNN_TYPE_BOOLEAN, false}}}},
    {CUDNN_BACKEND_POINTWISE_DESCRIPTOR,
     {{CUDNN_ATTR_POINTWISE_MODE, {CUDNN_TYPE_POINTWISE_MODE}},
      {CUDNN_ATTR_POINTWISE_MATH_PREC, {CUDNN_TYPE_DATA_TYPE}},
      {CUDNN_ATTR_POINTWISE_AXIS, {CUDNN_TYPE_INT64, false}}}},
    {CUDNN_BACKEND_MATMUL_DESCRIPTOR, {{CUDNN_ATTR_MATMUL_COMP_TYPE, {CUDNN_TYPE_DATA_TYPE}}}},
    {CUDNN_BACKEND_REDUCTION_DESCRIPTOR,
     {{CUDNN_ATTR_REDUCTION_OPERATOR, {CUDNN_TYPE_REDUCTION_OPERATOR_TYPE}},
      {CUDNN_ATTR_REDUCTION_COMP_TYPE, {CUDNN_TYPE_DATA_TYPE}}}},
    {CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
     {{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
       {descriptorType, true, CUDNN_BACKEND_POINTWISE_DESCRIPTOR}},
      {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, tensorField},
      {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, optionalTensor},
      {CUDNN_ATTR_OPERATION_POINTWISE_TDESC, optionalTensor},
      {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, tensorField}}},
    {CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR,
     {{CUDNN_ATTR_OPERATION_MATMUL_DESC, {descriptorType, true, CUDNN_BACKEND_MATMUL_DESCRIPTOR}},
      {CUDNN_ATTR_OPERATION_MATMUL_ADESC, tensorField},
      {CUDNN_ATTR_OPERATION_MATMUL_BDESC, tensorField},
      {CUDNN_ATTR_OPERATION_MATMUL_CDESC, tensorField}}},
    {CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
     {{CUDNN_ATTR_OPERATION_REDUCTION_DESC,
       {descriptorType, true, CUDNN_BACKEND_REDUCTION_DESCRIPTOR}},
      {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, tensorField},
      {CUDNN_ATTR_OPERATION_REDUCTION_YDESC, tensorField}}},
    {CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
     {{CUDNN_ATTR_OPERATION_RESHAPE_XDESC, tensorField},
      {CUDNN_ATTR_OPERATION_RESHAPE_YDESC, tensorField}}},
    {CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
     {{CUDNN_ATTR_OPERATIONGRAPH_OPS,
       {descriptorType, true, CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR, 0}},
      {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, {CUDNN_TYPE_HANDLE}}}},
    {CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
     {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
       {descriptorType, true, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR}},
      {CUDNN_ATTR_ENGINEHEUR_MODE, {CUDNN_TYPE_HEUR_MODE}}}},
    {CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, {}},
    {CUDNN_BACKEND_ENGINE_DESCRIPTOR, {}},
    {CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
     {{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
       {descriptorType, true, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR}}}},
    {CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
     {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {.type = CUDNN_TYPE_INT64, .count = 0}},
      {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, {.type = CUDNN_TYPE_VOID_PTR, .count = 0}},
      {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, {CUDNN_TYPE_VOID_PTR}}}}};

bool isOperation(cudnnBackendDescriptorType_t kind) {
  return kind == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR ||
         kind == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR ||
         kind == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR ||
         kind == CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR || namesOf(kind);
}

size_t widthOf(cudnnBackendAttributeType_t type) {
  const bool isWide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ||
                      type == CUDNN_TYPE_HANDLE || type == descriptorType;
  return isWide ? 8 : type == CUDNN_TYPE_BOOLEAN ? 1 : 4;
}

} // namespace

cudnnStatus_t Descriptor::becomeConvolution() {
  const ConvolutionNames &names = *namesOf(kind);
  const auto &windows = follow(names.windows).values;
  if (std::bit_cast<float>(int32_t(get(names.alpha))) != 1 || get(names.beta) != 0)
    return refuse(unsupported, "a convolution is emulated only with alpha 1 and beta 0");
  const cudnnDataType_t type = follow(names.tensors[0]).tensor().type;
  GraphConvolution convolution = {.written = names.written,
                                  .dtype = dtypeOf(type),
                                  .before = windows.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                                  .after = windows.at(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS),
                                  .dilations = windows.at(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                                  .strides = windows.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)};
  GraphOperation op = {GraphOperation::Convolution};
  for (int role = 0; role < 3; ++role) {
    const Descriptor &given = follow(names.tensors[role]);
    GraphTensor flat = given.tensor();
    if (flat.type != type || flat.isVirtual)
      return refuse(badParameter, "a convolution needs three stored tensors of one type");
    convolution.tensors[role] = {flat.id, given.values.at(CUDNN_ATTR_TENSOR_DIMENSIONS),
                                 given.values.at(CUDNN_ATTR_TENSOR_STRIDES)};
    flat.sizes = {1, 1, 1, convolution.tensors[role].extent()};
    flat.strides = {1, 1, 1, 1};
    (role == names.written ? op.result : op.inputs.emplace_back()) = flat;
  }
  if (std::string flaw = convolution.findFlaw(); !flaw.empty())
    return refuse(badParameter, std::move(flaw));
  op.convolution = convolution;
  graph.operations.push_back(op);
  isFinal = true;
  return success;
}

cudnnStatus_t Descriptor::finalize() {
  if (namesOf(kind))
    return becomeConvolution();
  switch (kind) {
  case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
    for (const auto &[name, field] : schema.at(kind))
      if (field.count == 0 &&
          std::ssize(values.at(name)) != get(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS))
        return refuse(badParameter, "a convolution needs a number for each spatial dimension");
    if (get(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) != CUDNN_DATA_FLOAT ||
        get(CUDNN_ATTR_CONVOLUTION_CONV_MODE) != CUDNN_CROSS_CORRELATION)
      return refuse(unsupported, "only a cross-correlation in f32 is emulated");
    break;
  case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
    if (const size_t rank = values.at(CUDNN_ATTR_TENSOR_DIMENSIONS).size();
        rank < 4 || rank > 5 || values.at(CUDNN_ATTR_TENSOR_STRIDES).size() != rank)
      return refuse(badParameter, "a tensor needs four or five sizes, and as many strides");
    if (const GraphTensor t = tensor();
        std::min({std::ranges::min(t.sizes), std::ranges::min(t.strides), t.alignment}) < 1 ||
        (t.isByValue && (t.isVirtual || t.bytes() != sizeof(float))))
      return refuse(badParameter, "a tensor cannot have these sizes, strides and flags");
    break;
  case CUDNN_BACKEND_MATMUL_DESCRIPTOR:
  case CUDNN_BACKEND_REDUCTION_DESCRIPTOR:
    if (get(CUDNN_ATTR_MATMUL_COMP_TYPE, get(CUDNN_ATTR_REDUCTION_COMP_TYPE)) != CUDNN_DATA_FLOAT)
      return refuse(unsupported, "sums are emulated only in f32");
    break;
  case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR: {
    const Descriptor &function = follow(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    becomeOperation(GraphOperation::Pointwise,
                    {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                     CUDNN_ATTR_OPERATION_POINTWISE_TDESC, CUDNN_ATTR_OPERATION_POINTWISE_YDESC},
                    function.get(CUDNN_ATTR_POINTWISE_MODE),
                    function.get(CUDNN_ATTR_POINTWISE_AXIS, -1));
    break;
  }
  case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
    becomeOperation(GraphOperation::Matmul,
                    {CUDNN_ATTR_OPERATION_MATMUL_ADESC, CUDNN_ATTR_OPERATION_MATMUL_BDESC,
                     CUDNN_ATTR_OPERATION_MATMUL_CDESC});
    break;
  case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
    becomeOperation(GraphOperation::Reduction,
                    {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, CUDNN_ATTR_OPERATION_REDUCTION_YDESC},
                    follow(CUDNN_ATTR_OPERATION_REDUCTION_DESC).get(CUDNN_ATTR_REDUCTION_OPERATOR));
    break;
  case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
    becomeOperation(GraphOperation::Reshape,
                    {CUDNN_ATTR_OPERATION_RESHAPE_XDESC, CUDNN_ATTR_OPERATION_RESHAPE_YDESC});
    break;
  case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
    for (int64_t operation : values.at(CUDNN_ATTR_OPERATIONGRAPH_OPS))
      graph.operations.push_back(std::bit_cast<Descriptor *>(operation)->graph.operations[0]);
    if (std::string flaw = graph.findFlaw(); !flaw.empty())
      return refuse(badParameter, std::move(flaw));
    break;
  case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
    graph = follow(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).graph;
    break;
  case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
  case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
    return refuse(unsupported, "engines are emulated only as the heuristic gives them");
  case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
    if (isCapturing())
      return refuse(unsupported, "a plan is built during a capture");
    graph = follow(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).graph;
    if (cudnn().miscompile)
      cudnn().miscompile(graph);
    ++cudnn().plans;
    break;
  default:
    break;
  }
  isFinal = true;
  return success;
}

} // namespace kerf::emulator::backend

using namespace kerf::emulator;
using namespace kerf::emulator::backend;

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t *descriptor) {
  if (!schema.contains(kind))
    return refuse(unsupported, "this type of descriptor is not emulated");
  *descriptor = new Descriptor{kind};
  return success;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &unwrap(descriptor);
  return success;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t handle, Name name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *elements) {
  Descriptor &descriptor = unwrap(handle);
  const std::map<Name, Field> &fields = schema.at(descriptor.kind);
  const std::string subject = "attribute " + std::to_string(name);
  if (descriptor.isFinal || !fields.contains(name))
    return refuse(badParameter, "the descriptor is final, or has no emulated " + subject);
  const Field &field = fields.at(name);
  if (type != field.type || count < 1 || (field.count != 0 && count != field.count))
    return refuse(badParameter, subject + " has another type or count");
  std::vector<int64_t> values(count);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&values[i], static_cast<const char *>(elements) + i * widthOf(type), widthOf(type));
    const auto *other = std::bit_cast<Descriptor *>(values[i]);
    if (type == descriptorType &&
        !(other && other->isFinal &&
          (isOperation(field.kind) ? isOperation(other->kind) : other->kind == field.kind)))
      return refuse(badParameter, subject + " needs a final descriptor of another type");
  }
  descriptor.values[name] = std::move(values);
  return success;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t handle) {
  Descriptor &descriptor = unwrap(handle);
  if (descriptor.isFinal)
    return refuse(badParameter, "the descriptor is already final");
  for (const auto &[name, field] : schema.at(descriptor.kind))
    if (field.isRequired && !descriptor.values.contains(name))
      return refuse(badParameter, "attribute " + std::to_string(name) + " is not set");
  return descriptor.finalize();
}
