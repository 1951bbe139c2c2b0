#include "Mappings.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <atomic>
#include <csignal>
#include <functional>
#include <map>
#include <mutex>

#include <unistd.h>

namespace kerf {
namespace {

struct Mapping {
  std::string path;
  struct stat status;
  std::string complaint; ///< Written beforehand, since a signal handler cannot allocate.
};

/// The handler may take this lock: the fault comes from reading a mapping, which no thread does
/// while it holds the lock.
std::mutex mappingsLock;
/// By their first bytes, from the highest down. Never destroyed, so that it outlasts any mapping.
auto &mappings = *new std::map<const char *, Mapping, std::greater<>>;

Error shrank(const std::string &path) {
  return {quote(path) + " shrank, or became unreadable, while it was being read",
          "let whatever writes it finish first; to replace a file that is in use, rename a new one "
          "onto it"};
}

void onBusError(int, siginfo_t *fault, void *) {
  // A signal that another process sent may have come while this thread held the lock.
  if (fault->si_code > 0) {
    const auto *address = static_cast<const char *>(fault->si_addr);
    const std::scoped_lock guard(mappingsLock);
    if (auto found = mappings.lower_bound(address);
        found != mappings.end() && address - found->first < found->second.status.st_size) {
      const std::string &complaint = found->second.complaint;
      (void)!write(STDERR_FILENO, complaint.data(), complaint.size());
      _exit(1);
    }
  }
  std::signal(SIGBUS, SIG_DFL);
  std::raise(SIGBUS);
}

} // namespace

void noteMapping(std::string_view bytes, const std::string &path, const struct stat &status) {
  const std::scoped_lock guard(mappingsLock);
  mappings[bytes.data()] = {path, status, shrank(path).str()};
}

void forgetMapping(std::string_view bytes) {
  const std::scoped_lock guard(mappingsLock);
  mappings.erase(bytes.data());
}

void exitIfAMappedFileShrinks() {
  struct sigaction action = {};
  action.sa_sigaction = onBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

Status checkMappedFilesAreWhole() {
  const std::scoped_lock guard(mappingsLock);
  for (const auto &[first, mapping] : mappings)
    if (struct stat now = {};
        stat(mapping.path.c_str(), &now) == 0 && now.st_dev == mapping.status.st_dev &&
        now.st_ino == mapping.status.st_ino && now.st_size < mapping.status.st_size)
      return shrank(mapping.path);
  return {};
}

} // namespace kerf
