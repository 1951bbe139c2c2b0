// Folders that a command is going to make.

#ifndef KERF_SUPPORT_FOLDER_H
#define KERF_SUPPORT_FOLDER_H

#include "kerf/Support/Result.h"

#include <filesystem>

namespace kerf {

/// Where `path` leads, even if it does not exist yet: absolute, and through the links that do.
std::filesystem::path resolvePath(const std::string &path);

/// Whether `folder` could be made with its parents, and written in. Leaves nothing behind.
Status checkFolderCanBeMade(const std::string &folder);

} // namespace kerf

#endif // KERF_SUPPORT_FOLDER_H
