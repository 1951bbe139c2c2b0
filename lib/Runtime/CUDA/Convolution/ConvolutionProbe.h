// The comparison with the plain kernel that precedes the use of any faster convolution.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONPROBE_H
#define KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONPROBE_H

#include "Convolutions.h"

namespace kerf::cuda {

/// A small call with the same type, windows and padding, and its kernel's dimensions in the same
/// order. It has an arena of its own, and is never larger than `op`.
rt::Convolution shrink(const rt::Convolution &op);

/// Says where `method` differs from the plain kernel by more than rounding, or gives "". `small` is
/// a result of `shrink`.
Result<std::string> findMismatch(const rt::Convolution &small, const ConvolutionMethod &method,
                                 bool tf32, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONPROBE_H
