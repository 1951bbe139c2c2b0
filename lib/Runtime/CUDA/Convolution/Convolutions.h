// Convolutions and their gradients, by cuDNN or by kerf's own kernels.

#ifndef KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONS_H
#define KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONS_H

#include "Collectives.h"

#include <functional>
#include <map>

namespace kerf::cuda {

/// One way to run the convolutions of one shape, wherever they lie in the arena.
struct ConvolutionMethod {
  std::function<Status(const rt::Convolution &, char *arena, char *workspace)> run;
  int64_t workspaceBytes = 0;
};

class Convolutions {
public:
  /// `program` is the whole, with every part. It outlives this object.
  Convolutions(const rt::Program &program, int64_t rank, bool tf32)
      : program(program), rank(rank), tf32(tf32) {}

  /// Chooses the kernels, as KERF_CUDNN allows. Every rank calls this. Ranks that are alike would
  /// all give the same warning, so only one of them `warns`.
  Status prepare(cudaStream_t stream, Collectives &collectives, bool warns);
  /// Queues a convolution of this rank's step on that stream.
  Status run(const rt::Instruction &instruction, char *arena);

private:
  Status takeWithCudnn(cudaStream_t stream, Collectives &collectives, bool warns);

  const rt::Program &program;
  [[maybe_unused]] int64_t rank;
  [[maybe_unused]] bool tf32;
  std::map<const rt::Instruction *, ConvolutionMethod> methods;
  DeviceMemory workspace;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CONVOLUTION_CONVOLUTIONS_H
