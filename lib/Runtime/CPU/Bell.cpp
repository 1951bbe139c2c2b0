#include "Bell.h"

#include "Resources.h"

#include <thread>
#include <utility>

namespace kerf::rt {
namespace {

/// Longer than the serial stretches of a step, and than choosing a token between two steps.
constexpr std::chrono::microseconds longestPoll(300);
constexpr int64_t pollsPerYield = 128;

std::atomic<int64_t> allClaimed = 0;

} // namespace

void CoreClaim::set(int64_t threads) { allClaimed += threads - std::exchange(claimed, threads); }

bool CoreClaim::allFit() {
  static const int64_t cores = threadsPerRank(/*ranksOnHost=*/1, /*requested=*/0);
  return allClaimed <= cores;
}

bool Bell::Patience::lasts() {
  if (polls++ == 0) {
    end = std::chrono::steady_clock::now() + longestPoll;
    return CoreClaim::allFit();
  }
  if (polls % pollsPerYield == 0) {
    // Other processes claim nothing, and the thread that is waited for may be queued on this core.
    std::this_thread::yield();
    return std::chrono::steady_clock::now() < end;
  }
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
  return true;
}

void Bell::ring(int64_t count) {
  if (sleepers == 0)
    return;
  // With the lock held, no waiter is between its test and its sleep.
  std::unique_lock lock(mutex);
  const bool wakesAll = count >= sleepers;
  lock.unlock();
  if (wakesAll)
    return rung.notify_all();
  for (int64_t i = 0; i < count; ++i)
    rung.notify_one();
}

} // namespace kerf::rt
