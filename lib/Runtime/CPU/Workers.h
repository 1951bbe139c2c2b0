// The threads that share one rank's work.

#ifndef KERF_LIB_RUNTIME_CPU_WORKERS_H
#define KERF_LIB_RUNTIME_CPU_WORKERS_H

#include "Bell.h"

#include "kerf/Support/Result.h"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace kerf::rt {

constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// Adds a thread to `threads`, or says why the system refused.
Status startThread(std::vector<std::thread> &threads, std::function<void()> body);

/// One thread's working memory, kept from call to call.
class Scratch {
public:
  /// Aligned to a cache line. The contents of an earlier call are lost.
  Result<float *> floats(int64_t count);

private:
  struct alignas(64) Line {
    float values[16];
  };
  std::unique_ptr<Line[]> lines;
  int64_t capacity = 0;
};

/// Idle workers wait on a `Bell`.
class Workers {
public:
  using Task = std::function<Status(int64_t index, Scratch &scratch)>;

  Workers() = default;
  ~Workers();

  /// Makes `count` workers, of which the thread that calls `forEach` is one.
  Status start(int64_t count);

  /// How many of the workers it pays to wake for about this many arithmetic operations.
  int64_t worthwhile(double operations) const;
  /// The same for reading this many bytes from memory. It is more if workers poll, which depends on
  /// the machine, so no result may depend on it.
  int64_t worthwhileToRead(double bytes) const;

  /// Working memory that the caller of `forEach` may hand to all of its tasks.
  Scratch &shared() { return sharedScratch; }

  /// Runs tasks 0 to `count` - 1 on up to `width` workers. Returns an error if any task does.
  Status forEach(int64_t count, int64_t width, const Task &task);

private:
  struct Job {
    const Task &task;
    int64_t count;
    std::atomic<int64_t> next = 0;
    Status status = {};
  };
  void work(Job &job, Scratch &scratch);
  void serve();

  std::vector<std::thread> helpers;
  Scratch callerScratch, sharedScratch;
  CoreClaim claim;
  std::mutex statusMutex;
  Bell posted, finished;
  /// A helper reads `current` only after it has taken a vacancy, and until it has left.
  alignas(64) std::atomic<int64_t> vacancies = 0;
  Job *current = nullptr;
  std::atomic<bool> stopping = false;
  alignas(64) std::atomic<int64_t> left = 0;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_WORKERS_H
