#include "kerf/Support/Disk.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kerf {

namespace fs = std::filesystem;

Error cannotWrite(const std::string &path) {
  return {"cannot write " + quote(path) + ": " + std::generic_category().message(errno),
          errno == ENOENT ? "create its directory first" : ""};
}

Status syncToDisk(const std::string &path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems cannot sync a folder, and say so with EINVAL.
  const bool isSynced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  Status status = isSynced ? Status() : cannotWrite(path);
  if (descriptor >= 0)
    close(descriptor);
  return status;
}

Status makeFolder(const std::string &path) {
  return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? Status() : cannotWrite(path);
}

std::vector<fs::path> missingFolders(const fs::path &folder) {
  std::vector<fs::path> missing;
  for (fs::path path = folder; path.has_relative_path() && !isPresent(path);
       path = path.parent_path())
    if (path.has_filename())
      missing.push_back(path);
  return missing;
}

bool isPresent(const fs::path &path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool isRealFolder(const fs::path &path) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
}

bool areSameEntry(const fs::path &a, const fs::path &b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool staysInside(const std::string &name) {
  fs::path path(name);
  return path.is_relative() && name.find('\0') == std::string::npos &&
         std::ranges::none_of(path, [](const fs::path &part) { return part == ".."; });
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::vector<fs::path> entries;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code))
    entries.push_back(entry->path());
  return entries;
}

std::vector<fs::path> treeOf(const fs::path &path) {
  std::vector<fs::path> tree(isPresent(path), path);
  for (size_t i = 0; i < tree.size(); ++i)
    if (isRealFolder(tree[i]))
      std::ranges::move(entriesOf(tree[i]), std::back_inserter(tree));
  std::ranges::reverse(tree);
  return tree;
}

bool isAtOrUnder(const fs::path &folder, const fs::path &path,
                 const std::function<bool(const fs::path &)> &isPart) {
  for (const bool followsLinks : {true, false}) {
    auto resolve = [&](const fs::path &given) {
      std::error_code ignored;
      const fs::path whole = fs::absolute(given, ignored);
      return followsLinks ? fs::weakly_canonical(whole, ignored) : whole.lexically_normal();
    };
    const fs::path inside = resolve(path).lexically_relative(resolve(folder));
    if (!inside.empty() && *inside.begin() != ".." && (!isPart || isPart(inside)))
      return true;
  }
  return false;
}

} // namespace kerf
