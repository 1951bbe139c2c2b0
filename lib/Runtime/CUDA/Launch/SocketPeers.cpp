#include "SocketPeers.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

namespace kerf::cuda {
namespace {

constexpr std::chrono::milliseconds retryPause{20};

/// Whatever else connects to rank 0 must not hold up the ranks for long.
constexpr timeval timeToGreet = {5, 0};

/// What a rank says first. Rank 0 says it back, with its own rank.
struct Greeting {
  uint64_t secret;
  int64_t rank;
};

std::string variable(const char *name, std::string otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : std::move(otherwise);
}

std::string noticePath(std::string job) {
  std::ranges::replace_if(job, [](unsigned char c) { return !std::isalnum(c); }, '-');
  std::error_code ignored;
  return variable("KERF_RENDEZVOUS_DIR", std::filesystem::current_path(ignored)) + "/.kerf-" + job;
}

std::string ownAddress(bool isOneHost) {
  if (isOneHost)
    return "127.0.0.1";
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return variable("KERF_RENDEZVOUS_HOST", variable("MASTER_ADDR", name));
}

bool sendAll(int socket, const void *data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t sent =
        send(socket, static_cast<const char *>(data) + done, bytes - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return false;
    done += std::max<ssize_t>(sent, 0);
  }
  return true;
}

bool receiveAll(int socket, void *data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got = recv(socket, static_cast<char *>(data) + done, bytes - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR))
      return false;
    done += std::max<ssize_t>(got, 0);
  }
  return true;
}

void limitReceives(int socket, timeval limit) {
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

/// Returns a connected socket, or -1.
int dial(const std::string &host, const std::string &port) {
  const addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo *found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0)
    return -1;
  int line = -1;
  for (const addrinfo *address = found; address && line < 0; address = address->ai_next) {
    line = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line >= 0 && connect(line, address->ai_addr, address->ai_addrlen) != 0)
      close(std::exchange(line, -1));
  }
  freeaddrinfo(found);
  return line;
}

/// Only the owner may read the secret. The newline at the end shows that the text is whole.
Status postNotice(const std::string &path, const std::string &text) {
  unlink(path.c_str());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const bool isWritten = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  if (file >= 0 && close(file) == 0 && isWritten)
    return {};
  return Error{"cannot write " + quote(path) + ", where the ranks meet: " + std::strerror(errno),
               "set KERF_RENDEZVOUS_DIR to a writable folder that every host sees"};
}

Error lossOf(int64_t rank) {
  return {"rank " + std::to_string(rank) + " has ended", "look for that rank's own error"};
}

} // namespace

Status SocketPeers::connect() {
  if (ranks() == 1)
    return {};
  const std::string notice = noticePath(launched.job);
  if (rank() == 0) {
    KERF_TRY(host(notice));
  } else {
    const rt::Waiting waiting(&watchdog(), "the rendezvous with rank 0 by way of " + quote(notice) +
                                               ", which every host must see");
    while (!tryToVisit(notice))
      std::this_thread::sleep_for(retryPause);
  }
  watchdog().askAboutPeers([this] { return findLoss(); });
  return {};
}

Status SocketPeers::host(const std::string &notice) {
  // There is a socket for each rank, and the usual soft limit is 1,024.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  sockaddr_in address = {.sin_family = AF_INET};
  address.sin_addr.s_addr = htonl(launched.isOneHost ? INADDR_LOOPBACK : INADDR_ANY);
  auto *generic = reinterpret_cast<sockaddr *>(&address);
  socklen_t length = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (listener < 0 || bind(listener, generic, length) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, generic, &length) != 0)
    return Error{std::string("rank 0 cannot listen for the others: ") + std::strerror(errno)};

  std::random_device entropy;
  const uint64_t secret = std::uniform_int_distribution<uint64_t>()(entropy);
  Status status = postNotice(notice, ownAddress(launched.isOneHost) + " " +
                                         std::to_string(ntohs(address.sin_port)) + " " +
                                         std::to_string(secret) + "\n");
  if (status.ok())
    status = admit(listener, secret, notice);
  unlink(notice.c_str());
  close(listener);
  return status;
}

Status SocketPeers::admit(int listener, uint64_t secret, const std::string &notice) {
  for (int64_t missing = 1; missing < ranks(); ++missing) {
    const rt::Waiting waiting(
        &watchdog(),
        {.describe = [=] { return "the rendezvous with rank " + std::to_string(missing); },
         .abort = [&] { unlink(notice.c_str()); }});
    while (!sockets.contains(missing)) {
      const int line = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
      if (line < 0 && (errno == EINTR || errno == ECONNABORTED))
        continue;
      if (line < 0)
        return Error{std::string("rank 0 cannot accept the others: ") + std::strerror(errno)};
      Greeting theirs = {};
      const Greeting own = {secret, 0};
      limitReceives(line, timeToGreet);
      if (!receiveAll(line, &theirs, sizeof theirs) || theirs.secret != secret) {
        close(line);
        continue;
      }
      if (theirs.rank < 1 || theirs.rank >= ranks() || !sockets.emplace(theirs.rank, line).second)
        return Error{"a process too many came to the rendezvous, as rank " +
                         std::to_string(theirs.rank),
                     "give each job its own KERF_RENDEZVOUS_DIR"};
      limitReceives(line, {});
      if (!sendAll(line, &own, sizeof own))
        return lossOf(theirs.rank);
    }
  }
  return {};
}

/// The notice may be missing, half written, or left by an earlier job that was killed.
bool SocketPeers::tryToVisit(const std::string &notice) {
  // Opening the folder makes NFS forget that the file was missing.
  std::error_code ignored;
  const std::filesystem::directory_iterator refresh(std::filesystem::path(notice).parent_path(),
                                                    ignored);
  std::ifstream file(notice);
  std::string address, port;
  Greeting own = {0, rank()}, theirs = {};
  if (!(file >> address >> port >> own.secret) || file.get() != '\n')
    return false;
  const int line = dial(address, port);
  if (line < 0)
    return false;
  if (sendAll(line, &own, sizeof own) && receiveAll(line, &theirs, sizeof theirs) &&
      theirs.secret == own.secret && theirs.rank == 0)
    return sockets.emplace(0, line).second;
  close(line);
  return false;
}

std::string SocketPeers::findLoss() const {
  std::vector<pollfd> lines;
  lines.reserve(sockets.size());
  for (const auto &[peer, line] : sockets)
    lines.push_back({line, POLLRDHUP, 0});
  if (poll(lines.data(), lines.size(), 0) <= 0)
    return "";
  const auto lost =
      std::ranges::find_if(lines, [](const pollfd &line) { return line.revents != 0; });
  return lossOf(std::next(sockets.begin(), lost - lines.begin())->first).message;
}

Status SocketPeers::sendBytes(int64_t to, const char *data, int64_t bytes) {
  return sendAll(sockets.at(to), data, bytes) ? Status() : lossOf(to);
}

Status SocketPeers::receiveBytes(int64_t from, char *data, int64_t bytes) {
  return receiveAll(sockets.at(from), data, bytes) ? Status() : lossOf(from);
}

} // namespace kerf::cuda
