// Source files that kerf carries inside itself, so that it works away from its checkout.

#ifndef KERF_TARGET_CUDA_EMBEDDEDFILES_H
#define KERF_TARGET_CUDA_EMBEDDEDFILES_H

#include <span>
#include <string_view>

namespace kerf::cuda {

struct EmbeddedFile {
  std::string_view path; ///< Relative to the folder that it is written into.
  std::string_view contents;
};

/// Every file that an emitted project may carry. ProjectFiles.h chooses among them.
std::span<const EmbeddedFile> projectFiles();

/// The headers with which program.cu compiles for the host.
std::span<const EmbeddedFile> emulatorHeaders();

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_EMBEDDEDFILES_H
