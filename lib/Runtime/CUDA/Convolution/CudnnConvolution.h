// Convolutions by cuDNN, which must first agree with the plain kernel on a small one of each shape.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTION_H
#define KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTION_H

#include "Convolutions.h"
#include "CudnnConvolutionGraph.h"

#include <memory>

namespace kerf::cuda {

class CudnnConvolutions {
public:
  CudnnConvolutions(cudaStream_t stream, cudnn::Liberties liberties)
      : stream(stream), liberties(liberties) {}

  /// Plans the call, or says why it cannot. The method may outlive this object.
  Result<ConvolutionMethod> take(const rt::Convolution &op);
  /// Whether the last refusal holds for every call, even for those that it has taken.
  bool isDistrusted() const { return distrusted; }

private:
  Result<ConvolutionMethod> plan(const rt::Convolution &op) const;

  cudaStream_t stream;
  cudnn::Liberties liberties;
  std::shared_ptr<cudnn::Handle> handle;
  bool distrusted = false;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_CUDNNCONVOLUTION_H
