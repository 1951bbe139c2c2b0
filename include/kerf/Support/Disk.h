// The steps on a file system from which a save is built.

#ifndef KERF_SUPPORT_DISK_H
#define KERF_SUPPORT_DISK_H

#include "kerf/Support/Result.h"

#include <filesystem>
#include <functional>
#include <vector>

namespace kerf {

/// With the cause that `errno` holds.
Error cannotWrite(const std::string &path);

/// Returns once the file, or the folder's list of names, is on the disk.
Status syncToDisk(const std::string &path);

/// A folder that is already there will do.
Status makeFolder(const std::string &path);

/// What does not exist of `folder` and its parents, innermost first.
std::vector<std::filesystem::path> missingFolders(const std::filesystem::path &folder);

/// These two follow no link.
bool isPresent(const std::filesystem::path &path);
bool isRealFolder(const std::filesystem::path &path);

/// Whether both exist, and are one file or folder.
bool areSameEntry(const std::filesystem::path &a, const std::filesystem::path &b);

/// Whether `name` leads to a place inside the folder that it is relative to. Only the spelling is
/// judged: in the hub's cache every file is a link that leaves the folder.
bool staysInside(const std::string &name);

/// None if `folder` cannot be read.
std::vector<std::filesystem::path> entriesOf(const std::filesystem::path &folder);

/// All that is under a real folder, each folder after what it holds, and last `path` itself.
std::vector<std::filesystem::path> treeOf(const std::filesystem::path &path);

/// Whether `path` leads to `folder` or into it, and there to a place that `isPart` accepts, if that
/// is given. Links are both followed and not, since a part may itself be a link to another disk.
bool isAtOrUnder(const std::filesystem::path &folder, const std::filesystem::path &path,
                 const std::function<bool(const std::filesystem::path &)> &isPart = nullptr);

} // namespace kerf

#endif // KERF_SUPPORT_DISK_H
