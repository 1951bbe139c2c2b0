#include "kerf/Support/File.h"

#include "Mappings.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kerf {
namespace {

namespace fs = std::filesystem;

std::mutex readFilesLock;
std::set<std::pair<dev_t, ino_t>> readFiles;

std::string describe(int code) { return std::generic_category().message(code); }

/// These return 0 or an errno.
int writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

/// Growing a file past the limit would raise SIGXFSZ.
int checkSizeLimit(int64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(size) > limit.rlim_cur ? EFBIG
                                                                                            : 0;
}

std::string temporaryBeside(const std::string &target) {
  static std::atomic<int> count;
  std::string name = ".kerf-" + std::to_string(getpid()) + "-" + std::to_string(count++);
  return fs::path(target).replace_filename(name);
}

std::string linkTo(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// A file with no name vanishes however the process ends. Returns -1 where there is no such thing.
int createUnnamed([[maybe_unused]] const std::string &target) {
#ifdef O_TMPFILE
  std::string folder = fs::path(target).replace_filename(".");
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(linkTo(descriptor).c_str(), F_OK) == 0)
    return descriptor;
  close(descriptor);
#endif
  return -1;
}

} // namespace

bool hasBeenRead(const std::string &path) {
  struct stat status{};
  std::scoped_lock guard(readFilesLock);
  return stat(path.c_str(), &status) == 0 && readFiles.contains({status.st_dev, status.st_ino});
}

Result<std::shared_ptr<MappedFile>> MappedFile::open(const std::string &path) {
  std::string refusal = "cannot read " + quote(path) + ": ";
  // Without O_NONBLOCK, opening a pipe that nobody writes to never returns.
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return Error{refusal + describe(errno)};

  struct stat status{};
  void *address = nullptr;
  std::string cause;
  if (fstat(descriptor, &status) != 0) {
    cause = describe(errno);
  } else if (!S_ISREG(status.st_mode)) {
    cause = S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
  } else if (status.st_size > 0) {
    address = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED)
      cause = "mapping its " + formatBytes(status.st_size) + " failed: " + describe(errno);
  }
  close(descriptor);
  if (!cause.empty())
    return Error{refusal + cause};
  std::scoped_lock guard(readFilesLock);
  readFiles.emplace(status.st_dev, status.st_ino);
  const std::string_view contents(static_cast<const char *>(address), status.st_size);
  if (!contents.empty())
    noteMapping(contents, path, status);
  return std::shared_ptr<MappedFile>(new MappedFile(contents));
}

MappedFile::~MappedFile() {
  if (contents.empty())
    return;
  forgetMapping(contents);
  munmap(const_cast<char *>(contents.data()), contents.size());
}

Result<PendingFile> PendingFile::create(const std::string &path) {
  PendingFile file;
  file.path = path;
  file.creator = getpid();
  if (path.empty())
    return file.failure(ENOENT);

  std::error_code code;
  fs::file_status status = fs::status(path, code);
  if (fs::is_directory(status))
    return file.failure(EISDIR);
  if (code && status.type() != fs::file_type::not_found)
    return file.failure(code.value());

  // Renaming onto /dev/null or /dev/stdout would replace it, so those get a copy at the end.
  if (fs::is_other(status) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/")) {
    if (std::FILE *spool = std::tmpfile()) {
      file.descriptor = fcntl(fileno(spool), F_DUPFD_CLOEXEC, 0);
      std::fclose(spool);
    }
  } else {
    file.target = fs::exists(status) ? fs::canonical(path, code).string() : path;
    if (file.target.empty())
      return file.failure(code.value());
    file.descriptor = createUnnamed(file.target);
    while (file.descriptor < 0) {
      std::string name = temporaryBeside(file.target);
      file.descriptor = ::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
      if (file.descriptor >= 0)
        file.temporary = name;
      else if (errno != EEXIST)
        return file.failure(errno);
    }
  }
  if (file.descriptor < 0)
    return file.failure(errno);
  return file;
}

PendingFile::PendingFile(PendingFile &&other) noexcept
    : path(std::move(other.path)), target(std::move(other.target)),
      temporary(std::exchange(other.temporary, {})),
      descriptor(std::exchange(other.descriptor, -1)), creator(other.creator), length(other.length),
      mapping(std::exchange(other.mapping, nullptr)) {}

PendingFile::~PendingFile() {
  if (mapping)
    munmap(mapping, length);
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty() && creator == getpid())
    unlink(temporary.c_str());
}

Error PendingFile::failure(int code) const {
  return {"cannot write " + quote(path) + ": " + describe(code),
          code == ENOENT && !path.empty() ? "create its directory first" : ""};
}

Status PendingFile::append(std::string_view bytes) {
  length += bytes.size();
  if (int code = checkSizeLimit(length))
    return failure(code);
  if (int code = writeAll(descriptor, bytes))
    return failure(code);
  return {};
}

Result<char *> PendingFile::map(int64_t size) {
  if (int code = checkSizeLimit(size))
    return failure(code);
  if (int code = posix_fallocate(descriptor, 0, size))
    return failure(code);
  void *address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED)
    return failure(errno);
  length = size;
  mapping = static_cast<char *>(address);
  return mapping;
}

Status PendingFile::copyToStream() const {
  int stream = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (stream < 0)
    return failure(errno);
  std::string chunk(1 << 16, '\0');
  int code = 0;
  for (int64_t position = 0; position < length && code == 0;) {
    ssize_t got = pread(descriptor, chunk.data(), chunk.size(), position);
    code = got > 0 ? writeAll(stream, {chunk.data(), static_cast<size_t>(got)}) : EIO;
    position += got;
  }
  close(stream);
  return code == 0 ? Status() : failure(code);
}

Status PendingFile::commit() {
  if (mapping)
    munmap(std::exchange(mapping, nullptr), length);
  if (target.empty())
    return copyToStream();

  // linkat cannot replace a file, so an unnamed one too goes by way of a temporary name.
  while (temporary.empty()) {
    std::string name = temporaryBeside(target);
    if (linkat(AT_FDCWD, linkTo(descriptor).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) ==
        0)
      temporary = name;
    else if (errno != EEXIST)
      return failure(errno);
  }
  // A network file system reports a failed write only on close.
  if (close(std::exchange(descriptor, -1)) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0)
    return failure(errno);
  temporary.clear();
  return {};
}

Status writeFile(const std::string &path, std::string_view contents) {
  KERF_LET(file, PendingFile::create(path));
  KERF_TRY(file.append(contents));
  return file.commit();
}

} // namespace kerf
