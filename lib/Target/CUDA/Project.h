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

/// Builds the project in the cache, and gives the folder of its executable and its library.
Result<std::string> buildForGpus(ModuleOp module, const rt::Program &program);
Status checkHasEmulator();
/// Compiles program.cu for the host, into a library that links to `runtime`. If that is empty,
/// kerf-emulator has what it needs.
Result<std::string> buildForEmulator(ModuleOp module, const rt::Program &program,
                                     const std::string &runtime);

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_PROJECT_H
