#ifndef KERF_RUNTIME_CUDA_EXPERTSPROBE_H
#define KERF_RUNTIME_CUDA_EXPERTSPROBE_H

#include "Check.h"

#include "kerf/Runtime/Program.h"

namespace kerf::cuda {

/// If the step has experts on tensor cores, compares those kernels with the plain ones, on a small
/// problem that has an idle expert, partial tiles and two rounds.
Status checkExpertKernels(const std::vector<rt::Instruction> &step, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_EXPERTSPROBE_H
