// SIGTERM, SIGINT and SIGUSR1, with which a scheduler or a person asks a run to stop, and SIGHUP,
// which a lost terminal sends. A SIGHUP that is ignored, as under nohup, stays so.

#ifndef KERF_RUNTIME_STOPSIGNALS_H
#define KERF_RUNTIME_STOPSIGNALS_H

#include <array>
#include <atomic>
#include <csignal>

namespace kerf::rt {

/// "SIGTERM"
const char *nameOfStopSignal(int signal);

/// From now on they end the process with an error and status 1, outside the scopes below.
void exitOnStopSignals();

/// A scope in which they go to `handler`. Scopes must nest.
class StopHandler {
public:
  explicit StopHandler(void (*handler)(int));
  StopHandler(const StopHandler &) = delete;
  StopHandler &operator=(const StopHandler &) = delete;
  ~StopHandler();

private:
  std::array<struct sigaction, 4> former = {};
};

/// A scope in which they are only noted, so that training can save first. The note is shared with
/// the processes that are forked in the scope, so it is enough to signal their parent.
///
/// A second SIGINT, a second or more after the first, ends the process at once. One that comes
/// sooner is taken for the same, which both the terminal and a parent have passed on.
class DeferredStop {
public:
  DeferredStop();
  DeferredStop(const DeferredStop &) = delete;
  DeferredStop &operator=(const DeferredStop &) = delete;
  ~DeferredStop();

  static bool isActive();
  /// The latest that has come, or 0.
  int signal() const { return *received; }

private:
  static void note(int signal);

  std::atomic<int> unshared = 0; ///< Stands in if no page can be mapped.
  std::atomic<int> *received;
  std::atomic<long> firstInterruptMs = 0;
  int owner;
  DeferredStop *outer;
  StopHandler handler; ///< Last, so that `note` finds the rest in place.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_STOPSIGNALS_H
