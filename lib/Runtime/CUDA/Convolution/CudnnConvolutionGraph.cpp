#include "CudnnConvolutionGraph.h"

#include <numeric>

namespace kerf::cuda::cudnn {
namespace {

using rt::ConvolutionDim;

/// How each of the three operations names its parts.
struct Names {
  cudnnBackendDescriptorType_t operation;
  Attribute::Name alpha, beta, windows, image, output, kernel;
};

Names namesOf(rt::ConvolutionResult result) {
#define KERF_NAMES(operation, prefix, image, output, kernel)                                       \
  {                                                                                                \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR,                                  \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,                                         \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA,                                          \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC,                                     \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##image,                                       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##output,                                      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##kernel                                       \
  }
  if (result == rt::ConvolutionResult::Forward)
    return KERF_NAMES(FORWARD, FORWARD, X, Y, W);
  if (result == rt::ConvolutionResult::ImageGrad)
    return KERF_NAMES(BACKWARD_DATA, BWD_DATA, DX, DY, W);
  return KERF_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DY, DW);
#undef KERF_NAMES
}

Attribute listOf(Attribute::Name name, const rt::Sizes &numbers) {
  return {name, CUDNN_TYPE_INT64, numbers.data(), numbers.size()};
}

Result<Descriptor> channelsLast(int64_t id, rt::DType dtype, const rt::Sizes &sizes, int64_t offset,
                                Descriptors &descriptors) {
  rt::Sizes strides(sizes.size(), 1);
  int64_t step = sizes[1];
  for (size_t dim = sizes.size(); dim-- > 2; step *= sizes[dim])
    strides[dim] = step;
  strides[0] = step;
  const cudnnDataType_t type = dtype == rt::DType::F16    ? CUDNN_DATA_HALF
                               : dtype == rt::DType::BF16 ? CUDNN_DATA_BFLOAT16
                                                          : CUDNN_DATA_FLOAT;
  return descriptors.make(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                          {{CUDNN_ATTR_TENSOR_UNIQUE_ID, id},
                           {CUDNN_ATTR_TENSOR_DATA_TYPE, type},
                           listOf(CUDNN_ATTR_TENSOR_DIMENSIONS, sizes),
                           listOf(CUDNN_ATTR_TENSOR_STRIDES, strides),
                           {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, std::gcd(offset, int64_t{16})}});
}

/// cuDNN counts the groups by dividing the image's channels by the kernel's.
Result<Descriptor> graphOf(rt::Convolution op, cudnnHandle_t handle, Descriptors &descriptors) {
  if (op.dims.size() == 1)
    op.dims.insert(op.dims.begin(), ConvolutionDim());
  const int64_t channels = op.groups * op.channels, features = op.groups * op.features;
  KERF_LET(image, channelsLast(convolutionIds[0], op.dtype,
                               op.shapeOf({op.batch, channels}, &ConvolutionDim::rows), op.image,
                               descriptors));
  KERF_LET(output, channelsLast(convolutionIds[1], op.dtype,
                                op.shapeOf({op.batch, features}, &ConvolutionDim::positions),
                                op.output, descriptors));
  KERF_LET(kernel, channelsLast(convolutionIds[2], op.dtype,
                                op.shapeOf({features, op.channels}, &ConvolutionDim::taps), 0,
                                descriptors));
  // The fastest engines want both sides padded alike, which will do if no further window fits.
  rt::Sizes after;
  for (const ConvolutionDim &dim : op.dims)
    after.push_back(dim.pad >= dim.padAfter() && dim.pad - dim.padAfter() < dim.stride
                        ? dim.pad
                        : std::max<int64_t>(dim.padAfter(), 0));
  const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  const Result<Descriptor> windows = descriptors.make(
      CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
      {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_DATA_FLOAT},
       {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, &mode},
       {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, int64_t(op.dims.size())},
       listOf(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, op.shapeOf({}, &ConvolutionDim::pad)),
       listOf(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, after),
       listOf(CUDNN_ATTR_CONVOLUTION_DILATIONS, op.shapeOf({}, &ConvolutionDim::dilation)),
       listOf(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, op.shapeOf({}, &ConvolutionDim::stride))});
  KERF_TRY(windows);

  const Names names = namesOf(op.result);
  const float one = 1, zero = 0;
  const Result<Descriptor> operation =
      descriptors.make(names.operation, {{names.image, image},
                                         {names.kernel, kernel},
                                         {names.output, output},
                                         {names.windows, *windows},
                                         {names.alpha, CUDNN_TYPE_FLOAT, &one},
                                         {names.beta, CUDNN_TYPE_FLOAT, &zero}});
  KERF_TRY(operation);
  return descriptors.make(
      CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
      {{CUDNN_ATTR_OPERATIONGRAPH_OPS, *operation}, {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle}});
}

} // namespace

Result<std::vector<Descriptor>> enginesFor(const rt::Convolution &op, Liberties liberties,
                                           Target target, Descriptors &descriptors) {
  // Most of the first engines for F32 use TF32, so the list must be long.
  constexpr int64_t mostEngines = 64;
  KERF_LET(graph, graphOf(op, target.handle, descriptors));
  std::vector barred = {CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS,
                        CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION};
  if (!liberties.atomics)
    barred.push_back(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
  if (op.dtype == rt::DType::F32 && !liberties.tf32)
    barred.push_back(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  return findEngines(graph, target, mostEngines, barred, descriptors);
}

} // namespace kerf::cuda::cudnn
