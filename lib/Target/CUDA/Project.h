// Writes the folder that builds an emitted program.

#ifndef KERF_TARGET_CUDA_PROJECT_H
#define KERF_TARGET_CUDA_PROJECT_H

#include "EmbeddedFiles.h"

#include "kerf/Target/CUDA.h"

namespace kerf::cuda {

/// program.cu, for a module and the program that was built from it.
Result<std::string> printProgram(ModuleOp module, const rt::Program &program);

/// Writes `files` and program.cu. Those that are up to date keep their times, so that a build in
/// the folder stays incremental.
Status writeSources(const std::string &directory, std::span<const EmbeddedFile> files,
                    std::string_view program);

/// The `contentName` of their paths and contents.
std::string nameOfFiles(std::span<const EmbeddedFile> files);

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_PROJECT_H
