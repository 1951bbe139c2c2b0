// Ends a rank's process when the ranks that it waits for have died or stalled.
//
// MPI and NCCL block in calls that cannot be interrupted, so there is no error to return. Instead a
// rank says what it is waiting in, and a thread watches the clock:
//
//   Waiting waiting(&watchdog, "the barrier");
//   MPI_Barrier(world);

#ifndef KERF_RUNTIME_WATCHDOG_H
#define KERF_RUNTIME_WATCHDOG_H

#include "kerf/Runtime/Program.h"

#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>

namespace kerf::rt {

/// "the all-reduce over 'tp' in 'layers.0.mlp' (collective 3 of the step)"
std::string describeCollective(const Program &program, const Instruction &instruction);

class Waiting;

/// One for each process. It also takes SIGTERM, which is how a launcher says that a rank has died,
/// unless a run that saves has taken it first (see StopSignals.h).
class Watchdog {
public:
  /// Runs on the watchdog's thread. An empty answer means "nothing".
  using Question = std::function<std::string()>;

  /// On a failure, `report` gets the error, and the process then exits with status 1.
  Watchdog(int64_t rank, double timeoutSeconds, std::function<void(const Error &)> report);
  ~Watchdog();

  /// Sets what is asked during every wait, to learn of a death before the timeout. May be null.
  void askAboutPeers(Question findLoss);

private:
  friend Waiting;
  void patrol();
  std::string findCause(double waited) const;
  [[noreturn]] void fail(const std::string &place, const std::string &cause) const;

  int64_t rank;
  double timeoutSeconds;
  std::function<void(const Error &)> report;
  struct sigaction formerAction = {};

  std::mutex mutex; ///< Held for good after a failure, which parks the rank's own thread.
  std::condition_variable ended;
  bool isEnding = false;
  const Waiting *innermost = nullptr;
  uint64_t waitsBegun = 0;
  Question findLoss;
  std::thread thread;
};

/// A scope in which the rank may block on other ranks. With a null watchdog it does nothing.
class [[nodiscard]] Waiting {
public:
  struct Subject {
    /// What the rank waits in. The clock starts again whenever the answer changes.
    Watchdog::Question describe;
    /// Optional: the library's own account of a failure, and how to make it let go before the exit.
    Watchdog::Question findFault = {};
    std::function<void()> abort = {};
  };

  Waiting(Watchdog *watchdog, Subject subject);
  Waiting(Watchdog *watchdog, std::string what)
      : Waiting(watchdog, Subject{[what = std::move(what)] { return what; }}) {}
  Waiting(const Waiting &) = delete;
  ~Waiting();

private:
  friend Watchdog;
  Watchdog *watchdog;
  Subject subject;
  const Waiting *outer = nullptr;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_WATCHDOG_H
