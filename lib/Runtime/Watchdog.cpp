#include "kerf/Runtime/Watchdog.h"

#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <sstream>
#include <unistd.h>

namespace kerf::rt {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick{50};

/// A longer gap between ticks means that this process was itself suspended, which is not waiting.
constexpr double longestTickSeconds = 1;

/// After SIGTERM, a rank that is computing gets this long to reach a collective that it can name.
constexpr double secondsToReachAWait = 0.25;

/// Aborting a library's work may never end: NCCL waits for every graph that uses the communicator,
/// and the rank's own thread is blocked in one. The exit frees whatever is left.
constexpr std::chrono::seconds timeToAbort{1};

std::atomic<bool> toldToStop = false;

const char *nameOf(CollectiveKind kind) {
  switch (kind) {
  case CollectiveKind::AllReduce:
    return "all-reduce";
  case CollectiveKind::AllGather:
    return "all-gather";
  case CollectiveKind::ReduceScatter:
    return "reduce-scatter";
  case CollectiveKind::AllToAll:
    return "all-to-all";
  case CollectiveKind::Exchange:
    return "exchange";
  case CollectiveKind::Permute:
    break;
  }
  return "permute";
}

} // namespace

std::string describeCollective(const Program &program, const Instruction &instruction) {
  const Collective &collective = *std::get_if<Collective>(&instruction.operation);
  return std::string("the ") + nameOf(collective.kind) + " over " +
         quoteAll(axisNames(program, collective.group)) +
         (instruction.source.empty() ? "" : " in " + quote(instruction.source)) + " (collective " +
         std::to_string(collective.id) + " of the step)";
}

/// With an infinite timeout it does nothing at all, as a guest in another's process must.
Watchdog::Watchdog(int64_t rank, double timeoutSeconds, std::function<void(const Error &)> report)
    : rank(rank), timeoutSeconds(timeoutSeconds), report(std::move(report)) {
  if (std::isinf(timeoutSeconds))
    return;
  struct sigaction action = {};
  action.sa_handler = [](int) { toldToStop = true; };
  action.sa_flags = SA_RESTART | SA_ONSTACK; // See CPU/Blas.cpp.
  sigaction(SIGTERM, DeferredStop::isActive() ? nullptr : &action, &formerAction);
  thread = std::thread([this] { patrol(); });
}

Watchdog::~Watchdog() {
  if (!thread.joinable())
    return;
  {
    const std::lock_guard lock(mutex);
    isEnding = true;
  }
  ended.notify_all();
  thread.join();
  sigaction(SIGTERM, &formerAction, nullptr);
}

void Watchdog::askAboutPeers(Question question) {
  const std::lock_guard lock(mutex);
  findLoss = std::move(question);
}

void Watchdog::patrol() {
  std::unique_lock lock(mutex);
  std::pair<uint64_t, std::string> former;
  double waited = 0, sinceTold = 0;
  Clock::time_point last = Clock::now();
  while (!ended.wait_for(lock, tick, [&] { return isEnding; })) {
    const Clock::time_point now = Clock::now();
    const double elapsed = std::min(
        std::chrono::duration<double>(now - std::exchange(last, now)).count(), longestTickSeconds);
    const std::string place = innermost ? innermost->subject.describe() : "";
    const std::pair current(waitsBegun, place);
    waited = std::exchange(former, current) == current ? waited + elapsed : 0;

    if (place.empty()) {
      sinceTold += toldToStop ? elapsed : 0;
      if (sinceTold > secondsToReachAWait)
        fail(place, "it was sent SIGTERM");
    } else if (const std::string cause = findCause(waited); !cause.empty()) {
      fail(place, cause);
    }
  }
}

std::string Watchdog::findCause(double waited) const {
  for (const Question *question : {&findLoss, &innermost->subject.findFault})
    if (std::string answer = *question ? (*question)() : ""; !answer.empty())
      return answer;
  if (toldToStop)
    return "it was sent SIGTERM, as happens when another rank has ended";
  if (waited < timeoutSeconds)
    return "";
  std::ostringstream text;
  text << "no answer came in " << timeoutSeconds << " s";
  return text.str();
}

void Watchdog::fail(const std::string &place, const std::string &cause) const {
  report({"rank " + std::to_string(rank) + " stopped" + (place.empty() ? "" : " in " + place) +
              ": " + cause,
          place.empty() ? ""
                        : "look for the rank that failed, died or stalled; if it is only slow, "
                          "raise --timeout"});
  std::future<void> aborted;
  if (innermost && innermost->subject.abort) {
    aborted = std::async(std::launch::async, innermost->subject.abort);
    aborted.wait_for(timeToAbort);
  }
  _exit(1);
}

Waiting::Waiting(Watchdog *watchdog, Subject subject)
    : watchdog(watchdog), subject(std::move(subject)) {
  if (!watchdog)
    return;
  const std::lock_guard lock(watchdog->mutex);
  outer = std::exchange(watchdog->innermost, this);
  ++watchdog->waitsBegun;
}

Waiting::~Waiting() {
  if (!watchdog)
    return;
  const std::lock_guard lock(watchdog->mutex);
  watchdog->innermost = outer;
}

} // namespace kerf::rt
