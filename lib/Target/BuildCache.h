// Keeps what kerf compiles at run time, named by its content.

#ifndef KERF_LIB_TARGET_BUILDCACHE_H
#define KERF_LIB_TARGET_BUILDCACHE_H

#include "kerf/Support/Result.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <utility>

namespace kerf {

/// Creates the folder `name` in $KERF_CACHE_DIR, $XDG_CACHE_HOME/kerf or ~/.cache/kerf.
Result<std::string> cacheFolder(const std::string &name);

/// A file name that changes with any of `texts`. All such names have one length.
std::string contentName(llvm::ArrayRef<llvm::StringRef> texts);

/// A new folder that goes, with its contents, when this object does.
class ScratchFolder {
public:
  /// In `parent`, or else in the system's temporary folder.
  static Result<ScratchFolder> create(const std::string &parent = "");
  ScratchFolder(ScratchFolder &&other) noexcept : folder(std::exchange(other.folder, "")) {}
  ScratchFolder &operator=(ScratchFolder &&) = delete;
  ~ScratchFolder();

  const std::string &path() const { return folder; }

private:
  explicit ScratchFolder(std::string folder) : folder(std::move(folder)) {}
  std::string folder;
};

/// Renames a finished file into the cache, so that a concurrent run sees all of it or nothing.
Status publish(const std::string &built, const std::string &cached);

} // namespace kerf

#endif // KERF_LIB_TARGET_BUILDCACHE_H
