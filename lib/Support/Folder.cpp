#include "kerf/Support/Folder.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"

#include <filesystem>

namespace kerf {

namespace fs = std::filesystem;

fs::path resolvePath(const std::string &path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

Status checkFolderCanBeMade(const std::string &folder) {
  // The nearest of the folder and its parents that exists must take a new entry.
  std::error_code problem;
  fs::path nearest = fs::absolute(folder, problem);
  while (nearest.has_relative_path() && !fs::exists(fs::symlink_status(nearest, problem)))
    nearest = nearest.parent_path();
  const std::string refusal = "cannot create the folder " + quote(folder) + ": ";
  if (!fs::is_directory(nearest, problem))
    return Error{refusal + quote(nearest.string()) + " is not a folder", "name another place"};
  if (!PendingFile::create(nearest / ".kerf-trial").ok())
    return Error{refusal + quote(nearest.string()) + " cannot be written in", "name another place"};
  return {};
}

} // namespace kerf
