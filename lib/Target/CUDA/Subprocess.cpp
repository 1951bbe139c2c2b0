#include "Subprocess.h"

#include "../BuildCache.h"

#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kerf::cuda {
namespace {

using llvm::StringRef;

Error cannotStart(const std::string &program) {
  return {"cannot start " + quote(program) + ": " + std::strerror(errno)};
}

struct Outcome {
  std::string failure; ///< How it ended, or empty for success.
  std::string log;
};

/// Collects stderr, and stdout too if `quiet`. The child dies with this process, and its ranks with
/// it. So one that `saves` is passed the signals to stop, and is waited for.
Result<Outcome> run(const std::vector<std::string> &command, bool quiet, bool saves = false) {
  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return cannotStart(command.front());
  // Only an ignored signal loses the child's status. An embedder's own handler stays.
  if (struct sigaction former = {};
      sigaction(SIGCHLD, nullptr, &former) == 0 && former.sa_handler == SIG_IGN)
    std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDERR_FILENO);
    if (quiet)
      dup2(ends[1], STDOUT_FILENO);
    execv(words.front(), words.data());
    _exit(127);
  }
  const Error notStarted = cannotStart(command.front());
  static std::atomic<pid_t> saver;
  std::optional<rt::StopHandler> forwarding;
  if (saves && child > 0) {
    saver = child;
    forwarding.emplace([](int signal) { kill(saver, signal); });
  }
  close(ends[1]);
  llvm::SmallString<0> log;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], log));
  close(ends[0]);
  if (child < 0)
    return notStarted;

  // Once the child has been waited for, its number may be another process's.
  forwarding.reset();
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  Outcome outcome = {"", log.str().str()};
  if (WIFSIGNALED(status))
    outcome.failure = std::string("was ended by a signal: ") + strsignal(WTERMSIG(status));
  else if (WEXITSTATUS(status) != 0)
    outcome.failure = "exited with status " + std::to_string(WEXITSTATUS(status));
  return outcome;
}

Error failureOf(const std::string &program, const Outcome &outcome, const std::string &doing) {
  constexpr size_t tailBytes = 4000;
  const StringRef tail = StringRef(outcome.log).take_back(tailBytes).trim();
  return {"while " + doing + ", " + quote(program) + " " + outcome.failure,
          tail.empty() ? "" : "its output ends:\n" + tail.str()};
}

Result<rt::Measured> readReport(const std::string &path) {
  KERF_LET(report, readJson(path));
  // The executable that wrote this was built from this kerf's own sources.
  const Json &measured = report["measured"];
  // JSON has null for what is not finite, and only a held-out loss can be that.
  std::vector<double> heldOut;
  for (const Json &loss : report.value("eval_losses", Json::array()))
    heldOut.push_back(loss.is_number() ? loss.get<double>() : NAN);
  return rt::Measured{measured["bytes_sent_per_rank"],
                      measured["peak_bytes_per_rank"],
                      measured["step_seconds"],
                      report.value("losses", Json::array()),
                      report.value("grad_norms", Json::array()),
                      heldOut};
}

} // namespace

std::optional<std::string> findProgram(const std::vector<std::string> &candidates) {
  for (const std::string &candidate : candidates)
    if (!candidate.empty())
      if (auto path = llvm::sys::findProgramByName(candidate);
          path && llvm::sys::fs::can_execute(*path))
        return *path;
  return std::nullopt;
}

Status runTool(const std::vector<std::string> &command, const std::string &doing) {
  KERF_LET(outcome, run(command, /*quiet=*/true));
  if (!outcome.failure.empty())
    return failureOf(command.front(), outcome, doing);
  return {};
}

Result<rt::Measured> runEmitted(std::vector<std::string> command, const rt::RunRequest &request) {
  KERF_LET(scratch, ScratchFolder::create());
  const std::string report = scratch.path() + "/report.json";
  command.push_back("--report=" + report);
  llvm::append_range(command, rt::formatRunOptions(request));

  // The program reads the launcher's variables too, and holds back its own duplicate errors.
  rt::expectOwnFailures();
  KERF_LET(outcome, run(command, /*quiet=*/false, /*saves=*/!request.train.save.empty()));
  if (outcome.failure.empty()) {
    llvm::errs() << outcome.log;
    return request.isRemote() ? rt::Measured() : readReport(report);
  }
  const size_t start = ("\n" + outcome.log).rfind("\nerror: ");
  if (start == std::string::npos)
    return failureOf(command.front(), outcome, "running the program");
  llvm::errs() << outcome.log.substr(0, start);
  const auto [message, remedy] =
      StringRef(outcome.log).drop_front(start + strlen("error: ")).rtrim().split("\nnote: ");
  return Error{message.str(), remedy.str()};
}

} // namespace kerf::cuda
