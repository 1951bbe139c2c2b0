// Prints an exec.kernel as a __global__ function, or as a body for those to call.

#ifndef KERF_TARGET_CUDA_KERNELPRINTER_H
#define KERF_TARGET_CUDA_KERNELPRINTER_H

#include "CodeWriter.h"
#include "ThreadMapping.h"

#include "kerf/Support/Result.h"

namespace kerf::cuda {

/// Returns the mapping that the function must be launched with. If `body` names what
/// `printKernelBody` made of that mapping, the function only calls it.
Result<ThreadMapping> printKernel(exec::KernelOp kernel, StringRef function, StringRef body,
                                  CodeWriter &out);

/// Prints a function that does the work of one block. It takes the block's index, and the buffers.
Status printKernelBody(exec::KernelOp kernel, const ThreadMapping &mapping, StringRef function,
                       CodeWriter &out);

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_KERNELPRINTER_H
