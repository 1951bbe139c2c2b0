// How one thread waits for another. Waking a sleeper takes tens of microseconds, which is as long
// as an instruction of a one-token step, so a waiter polls for a moment before it sleeps.

#ifndef KERF_LIB_RUNTIME_CPU_BELL_H
#define KERF_LIB_RUNTIME_CPU_BELL_H

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace kerf::rt {

/// Counts threads that compute, for as long as it lives.
class CoreClaim {
public:
  CoreClaim() = default;
  CoreClaim(const CoreClaim &) = delete;
  CoreClaim &operator=(const CoreClaim &) = delete;
  ~CoreClaim() { set(0); }

  void set(int64_t threads);
  /// Whether all claims together leave a core to each thread. Nobody polls unless they do.
  static bool allFit();

private:
  int64_t claimed = 0;
};

/// A waiter's condition reads only sequentially consistent atomics, or takes a lock that nobody
/// holds while ringing. Whoever makes it true rings afterwards.
class Bell {
public:
  void waitUntil(const auto &isDone) {
    // A thread that is woken in vain polls again, since more work is likely to follow.
    while (!isDone()) {
      for (Patience patience; patience.lasts();)
        if (isDone())
          return;
      std::unique_lock lock(mutex);
      ++sleepers;
      if (!isDone())
        rung.wait(lock);
      --sleepers;
    }
  }

  /// Wakes up to `count` sleepers. It makes no system call if there are none.
  void ring(int64_t count = INT64_MAX);

private:
  class Patience {
  public:
    /// Pauses briefly, or says that it is time to sleep.
    bool lasts();

  private:
    int64_t polls = 0;
    std::chrono::steady_clock::time_point end;
  };

  std::atomic<int64_t> sleepers = 0;
  std::mutex mutex;
  std::condition_variable rung;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_BELL_H
