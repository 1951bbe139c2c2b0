// Chooses the parts of the runtime that an emitted project carries.

#ifndef KERF_TARGET_CUDA_PROJECTFILES_H
#define KERF_TARGET_CUDA_PROJECTFILES_H

#include "EmbeddedFiles.h"
#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Runtime/Program.h"

#include <list>
#include <set>

namespace kerf::cuda {

/// Every format that a project can do without.
std::set<std::string> optionalFormats();

/// The layout in which the program saves, if a plugin brought it. Otherwise null.
Result<const rt::CheckpointLayout *> findPluginLayout(const rt::Program &program);

/// All of a project but its program.cu.
struct ProjectFiles {
  /// It reads `formats`, and those in which it saves.
  static Result<ProjectFiles> choose(const rt::Program &program, std::set<std::string> formats);
  /// A runtime that serves every program whose checkpoints have this one's layout.
  static Result<ProjectFiles> all(const rt::Program &program);

  std::vector<EmbeddedFile> carried;
  /// What the project of another program may have left in the folder.
  std::vector<std::string_view> leftOut;
  /// Holds the contents of the files that are written for this project.
  std::shared_ptr<std::list<std::string>> texts = std::make_shared<std::list<std::string>>();
};

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_PROJECTFILES_H
