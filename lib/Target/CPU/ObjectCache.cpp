// An entry is a file: a checksum of its name and the object, and then the object. It appears by a
// rename and never changes, so concurrent runs need no lock. Its time is that of its last use.

#include "ObjectCache.h"

#include "../BuildCache.h"
#include "kerf/Support/File.h"

#include <filesystem>

namespace kerf::cpu {
namespace {

namespace fs = std::filesystem;

constexpr const char *folderName = "cpu", *extension = ".kernels";

/// Leaves alone whatever is not an entry, since the user may have named any folder.
void prune(const std::string &folder) {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  std::error_code problem, vanished;
  for (fs::directory_iterator file(folder, problem), end; !problem && file != end;
       file.increment(problem)) {
    if (file->path().extension() != extension)
      continue;
    if (const uint64_t size = file->file_size(vanished); !vanished)
      entries.emplace_back(file->last_write_time(vanished), size, file->path());
  }
  std::ranges::sort(entries, std::greater());
  uint64_t count = 0, bytes = 0;
  for (const auto &[time, size, path] : entries) {
    bytes += size;
    if (++count > mostCachedObjects || bytes > mostCachedBytes)
      fs::remove(path, vanished);
  }
}

} // namespace

std::unique_ptr<llvm::MemoryBuffer> findObject(const std::string &name) {
  const Result<std::string> folder = cacheFolder(folderName);
  if (!folder.ok())
    return nullptr;
  const std::string path = *folder + "/" + name + extension;
  // This also refuses a pipe, whose opening might never return.
  std::error_code problem;
  if (fs::file_size(path, problem) > mostCachedBytes || problem)
    return nullptr;
  // Volatile files are copied and not mapped, so what is checked is what runs.
  const auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                                /*RequiresNullTerminator=*/true,
                                                /*IsVolatile=*/true);
  if (!file)
    return nullptr;
  const llvm::StringRef entry = (*file)->getBuffer(), object = entry.substr(name.size());
  if (entry.take_front(name.size()) != contentName({name, object}))
    return nullptr;
  fs::last_write_time(path, fs::file_time_type::clock::now(), problem);
  return llvm::MemoryBuffer::getMemBufferCopy(object, name);
}

void keepObject(const std::string &name, llvm::StringRef object) {
  const Result<std::string> folder = cacheFolder(folderName);
  if (!folder.ok())
    return;
  const std::string path = *folder + "/" + name + extension;
  // `writeFile` would write through a link or into a pipe.
  std::error_code problem;
  if (!fs::is_regular_file(fs::symlink_status(path, problem)))
    fs::remove(path, problem);
  if (writeFile(path, contentName({name, object}) + object.str()).ok())
    prune(*folder);
}

} // namespace kerf::cpu
