// A convolution as a graph of one operation, in which every tensor has its channels last.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTIONGRAPH_H
#define KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTIONGRAPH_H

#include "CudnnDescriptors.h"

#include "kerf/Runtime/Calls/Convolution.h"

namespace kerf::cuda::cudnn {

/// Of the image, the output and the kernel, which is [g,f,taps,c] and aligned to 16 bytes.
constexpr int64_t convolutionIds[] = {1, 2, 3};

/// What an engine may give up for speed.
struct Liberties {
  bool tf32 = false, atomics = false;
};

Result<std::vector<Descriptor>> enginesFor(const rt::Convolution &op, Liberties liberties,
                                           Target target, Descriptors &descriptors);

} // namespace kerf::cuda::cudnn

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTIONGRAPH_H
