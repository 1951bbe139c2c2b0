// Whether cuDNN runs an instruction. Its kernels round differently from kerf's own, and replicas
// must not. So it runs an instruction on every rank that has it, or on none.

#ifndef KERF_RUNTIME_CUDA_LIBRARYCHOICE_H
#define KERF_RUNTIME_CUDA_LIBRARYCHOICE_H

#include "Collectives.h"

#include <set>

namespace kerf::cuda {

enum class CudnnUse { Off, On, Nondeterministic };

/// What KERF_CUDNN says.
Result<CudnnUse> readCudnnUse();

/// Why a program that was built without cuDNN does not use it.
Error builtWithoutCudnn();

void warnOfOwnKernel(const std::string &subject, const Error &reason);

/// The instructions of one part of a program for which there is a choice.
using Candidates = std::vector<const rt::Instruction *> (*)(const rt::Program &part);

/// Removes from `taken` what another rank has left. Every rank calls this. Returns whether any two
/// ranks differed.
Result<bool> keepAgreed(const rt::Program &program, int64_t rank, Candidates candidatesIn,
                        std::set<const rt::Instruction *> &taken, Collectives &collectives,
                        const std::string &purpose);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LIBRARYCHOICE_H
