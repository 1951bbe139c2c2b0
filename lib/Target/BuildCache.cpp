#include "BuildCache.h"

#include "kerf/Support/Formatting.h"

#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;

namespace kerf {

constexpr const char *cacheRemedy = "set KERF_CACHE_DIR to a folder that you can write to";

Result<std::string> cacheFolder(const std::string &name) {
  llvm::SmallString<128> path;
  if (const char *chosen = std::getenv("KERF_CACHE_DIR"); chosen && *chosen)
    path = chosen;
  else if (llvm::sys::path::cache_directory(path))
    llvm::sys::path::append(path, "kerf");
  else
    return Error{"there is no home folder to keep compiled programs in", cacheRemedy};
  llvm::sys::path::append(path, name);
  std::error_code problem = fs::make_absolute(path);
  // It holds code that kerf runs, so nobody else may write there.
  if (!problem)
    problem = fs::create_directories(path, /*IgnoreExisting=*/true, fs::owner_all);
  if (problem)
    return Error{"cannot create the cache " + quote(path.str()) + ": " + problem.message(),
                 cacheRemedy};
  return path.str().str();
}

std::string contentName(llvm::ArrayRef<llvm::StringRef> texts) {
  llvm::BLAKE3 hash;
  for (llvm::StringRef text : texts) {
    hash.update(std::to_string(text.size()) + ":");
    hash.update(text);
  }
  return llvm::toHex(hash.final<16>(), /*LowerCase=*/true);
}

Result<ScratchFolder> ScratchFolder::create(const std::string &parent) {
  llvm::SmallString<128> path;
  if (const std::error_code problem =
          fs::createUniqueDirectory(parent.empty() ? "kerf" : parent + "/scratch", path))
    return Error{"cannot create a folder in " +
                     (parent.empty() ? "the temporary folder" : quote(parent)) + ": " +
                     problem.message(),
                 parent.empty() ? "set TMPDIR to a folder that you can write to" : cacheRemedy};
  return ScratchFolder(path.str().str());
}

ScratchFolder::~ScratchFolder() {
  if (!folder.empty())
    std::ignore = fs::remove_directories(folder);
}

Status publish(const std::string &built, const std::string &cached) {
  if (const std::error_code problem = fs::rename(built, cached))
    return Error{"cannot write " + quote(cached) + ": " + problem.message(), cacheRemedy};
  return {};
}

} // namespace kerf
