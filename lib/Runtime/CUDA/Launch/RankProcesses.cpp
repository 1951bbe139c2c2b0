#include "RankProcesses.h"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kerf::cuda {
namespace {

/// Where a child leaves its error.
struct Verdict {
  char message[3072];
  char remedy[1024];
};

Verdict *ownVerdict = nullptr;

/// How long the survivors of a death get to say where they were.
constexpr std::chrono::seconds timeForLastWords{2};

[[noreturn]] void runChild(const std::function<Status(int64_t)> &body, int64_t rank, pid_t parent,
                           Verdict &verdict) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    _exit(1);
  ownVerdict = &verdict;
  // An exception that left the child's body would carry on in a copy of the parent's code.
  const Status status = attemptRank(body, rank);
  if (!status.ok())
    reportToParent(status.error());
  std::fflush(nullptr);
  _exit(status.ok() ? 0 : 1);
}

Status outcomeOf(int64_t rank, int waitStatus, const Verdict &verdict) {
  const std::string who = "rank " + std::to_string(rank);
  if (verdict.message[0])
    return Error{verdict.message, verdict.remedy};
  if (WIFSIGNALED(waitStatus))
    return Error{who + " was ended by a signal: " + strsignal(WTERMSIG(waitStatus)),
                 WTERMSIG(waitStatus) == SIGKILL ? "the host may have run out of memory" : ""};
  if (WEXITSTATUS(waitStatus) == 0)
    return {};
  return Error{who + " exited with status " + std::to_string(WEXITSTATUS(waitStatus))};
}

/// Asks the children to stop, and returns the message of the first that gives one.
std::string hearSurvivors(std::map<pid_t, int64_t> &running, const Verdict *verdicts) {
  for (const auto &[child, rank] : running)
    kill(child, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + timeForLastWords;
  while (!running.empty() && std::chrono::steady_clock::now() < deadline) {
    const auto ended = running.extract(waitpid(-1, nullptr, WNOHANG));
    if (!ended)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    else if (verdicts[ended.mapped()].message[0])
      return verdicts[ended.mapped()].message;
  }
  return "";
}

} // namespace

Status attemptRank(const std::function<Status(int64_t)> &body, int64_t rank) {
  try {
    return body(rank);
  } catch (const std::bad_alloc &) {
    return Error{"rank " + std::to_string(rank) + " ran out of host memory"};
  } catch (const std::exception &exception) {
    return Error{"rank " + std::to_string(rank) + " failed: " + exception.what()};
  }
}

void reportToParent(const Error &error) {
  ownVerdict->message[error.message.copy(ownVerdict->message, sizeof ownVerdict->message - 1)] = 0;
  ownVerdict->remedy[error.remedy.copy(ownVerdict->remedy, sizeof ownVerdict->remedy - 1)] = 0;
}

Result<std::shared_ptr<void>> mapSharedMemory(size_t bytes) {
  void *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    return Error{std::string("cannot map memory for the ranks to share: ") + std::strerror(errno)};
  return std::shared_ptr<void>(address, [bytes](void *mapped) { munmap(mapped, bytes); });
}

Status runRankProcesses(int64_t count, const std::function<Status(int64_t)> &body) {
  KERF_LET(memory, mapSharedMemory(count * sizeof(Verdict)));
  auto *verdicts = static_cast<Verdict *>(memory.get());
  // Were SIGCHLD ignored, as a launcher may leave it, the children's statuses would be discarded.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);

  const pid_t parent = getpid();
  std::map<pid_t, int64_t> running;
  Status result;
  for (int64_t rank = 0; rank < count && result.ok(); ++rank) {
    const pid_t child = fork();
    if (child == 0)
      runChild(body, rank, parent, verdicts[rank]);
    if (child < 0)
      result = Error{"cannot start rank " + std::to_string(rank) + ": " + std::strerror(errno)};
    else
      running[child] = rank;
  }

  while (result.ok() && !running.empty()) {
    int waitStatus = 0;
    const pid_t child = wait(&waitStatus);
    if (child < 0 && errno != EINTR)
      return Error{std::string("cannot wait for the ranks: ") + std::strerror(errno)};
    const auto ended = running.extract(child);
    if (!ended)
      continue;
    const Verdict &verdict = verdicts[ended.mapped()];
    result = outcomeOf(ended.mapped(), waitStatus, verdict);
    if (!result.ok() && !verdict.message[0])
      if (const std::string words = hearSurvivors(running, verdicts); !words.empty())
        result = Error{result.error().message + "; " + words, result.error().remedy};
  }

  for (const auto &[child, rank] : running)
    kill(child, SIGKILL);
  for (const auto &[child, rank] : running)
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  return result;
}

} // namespace kerf::cuda
