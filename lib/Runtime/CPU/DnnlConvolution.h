// Single-threaded convolutions in F32, by oneDNN.

#ifndef KERF_LIB_RUNTIME_CPU_DNNLCONVOLUTION_H
#define KERF_LIB_RUNTIME_CPU_DNNLCONVOLUTION_H

#include "DirectConvolution.h"
#include "kerf/Support/Result.h"

#include <oneapi/dnnl/dnnl_types.h>

namespace kerf::rt {

/// The code for one shape. Any number of threads may run it at once.
class DnnlConvolution {
public:
  /// Generated once for each shape, and kept for the life of the process. Null where oneDNN has
  /// nothing that beats plain loops. The offsets and the type of `shape` do not matter.
  static Result<const DnnlConvolution *> find(const Convolution &shape);

  int64_t scratchFloats() const { return packedFloats + padFloats; }
  /// `scratch` is aligned to a cache line.
  Status run(const ConvolutionData<float> &data, float *scratch) const;

private:
  Result<bool> build(const Convolution &shape);

  ConvolutionResult result = {};
  dnnl_primitive_desc_t descriptor = nullptr, packerDescriptor = nullptr;
  /// The packer moves the kernel between its own order and the one that the primitive chose.
  dnnl_primitive_t primitive = nullptr, packer = nullptr;
  int64_t packedFloats = 0, padFloats = 0;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_DNNLCONVOLUTION_H
