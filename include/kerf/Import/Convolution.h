// Convolutions with their dimensions in any order.

#ifndef KERF_IMPORT_CONVOLUTION_H
#define KERF_IMPORT_CONVOLUTION_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// Dimension numbers. Of a kernel, `batch` is the output features and `feature` the input features.
struct ConvolutionDims {
  int64_t batch = 0, feature = 1;
  Shape spatial;
};

struct ConvolutionWindow {
  int64_t stride = 1, padBefore = 0, padAfter = 0;
  /// The input is spread out with zeros before it is padded.
  int64_t inputDilation = 1, kernelDilation = 1;
  bool reversed = false;
};

struct ConvolutionSpec {
  ConvolutionDims input, kernel, output;
  SmallVector<ConvolutionWindow, 3> windows; ///< One for each spatial dimension, if there are any.
  int64_t featureGroups = 1, batchGroups = 1;
};

/// All of `stablehlo.convolution`. The operands are promoted to one type, which the result has.
/// The forms in which JAX writes gradients become gradients again, and multiply no zeros.
Tensor generalConvolution(const Tensor &input, const Tensor &kernel, const ConvolutionSpec &spec);

} // namespace kerf::nn

#endif // KERF_IMPORT_CONVOLUTION_H
