// Convolutions as plain loops, for F64 and for the shapes that oneDNN is slow on.

#ifndef KERF_LIB_RUNTIME_CPU_DIRECTCONVOLUTION_H
#define KERF_LIB_RUNTIME_CPU_DIRECTCONVOLUTION_H

#include "kerf/Runtime/Calls/Convolution.h"

namespace kerf::rt {

/// In the place of a call's offsets and type.
template <typename T>
struct ConvolutionData {
  T *image, *output, *kernel;
};

/// Runs on the calling thread. `scratch` has room for the kernel.
template <typename T>
void convolveDirectly(const Convolution &shape, const ConvolutionData<T> &data, T *scratch);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_DIRECTCONVOLUTION_H
