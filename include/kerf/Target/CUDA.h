// Turns an exec module into a CUDA program.

#ifndef KERF_TARGET_CUDA_H
#define KERF_TARGET_CUDA_H

#include "kerf/Runtime/Run.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

#include <set>

namespace kerf {

/// The CUDA C++ of the module's kernels and of its program.
Result<std::string> printCuda(ModuleOp module);

/// Writes a CMake project that needs only the CUDA toolkit and NCCL. Its program reads safetensors,
/// Hugging Face directories, the checkpoints that it saves, and `formats`, which are named as in
/// kerf/Formats/Signatures.h. Without that list it reads every format.
Status writeCudaProject(ModuleOp module, const std::string &directory,
                        const std::optional<std::set<std::string>> &formats = {});

/// Refuses a name that is no format's.
Status checkProjectFormats(const std::set<std::string> &formats);

/// Refuses a folder that `writeCudaProject` would not write in.
Status checkProjectFolder(const std::string &name);

/// Refuses a program that this machine's GPUs are too few or too small for.
Status checkGpus(const rt::Program &program, const rt::RunRequest &request);

/// Builds the project for this machine's GPUs and runs it.
Result<rt::Measured> runOnCuda(ModuleOp module, const rt::RunRequest &request);

/// Compiles the same files as host C++ and runs them on emulated GPUs.
Result<rt::Measured> emulateCuda(ModuleOp module, const rt::RunRequest &request);

} // namespace kerf

#endif // KERF_TARGET_CUDA_H
