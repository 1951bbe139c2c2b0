#include "Workers.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <system_error>

namespace kerf::rt {
namespace {

/// Some tens of microseconds of vector arithmetic: what waking a thread costs.
constexpr double operationsPerWorker = 1 << 20;

} // namespace

Status startThread(std::vector<std::thread> &threads, std::function<void()> body) {
  try {
    threads.emplace_back(std::move(body));
    return {};
  } catch (const std::system_error &refusal) {
    return Error{"cannot start another thread: " + refusal.code().message(),
                 "use a smaller mesh or fewer --threads"};
  }
}

Result<float *> Scratch::floats(int64_t count) {
  int64_t needed = count * sizeof(float) / sizeof(Line) + 1;
  if (needed > capacity) {
    lines.reset(new (std::nothrow) Line[needed]);
    capacity = lines ? needed : 0;
  }
  if (!lines)
    return Error{"cannot allocate " + formatBytes(needed * sizeof(Line)) + " of working memory",
                 "use a smaller mesh or fewer --threads"};
  return reinterpret_cast<float *>(lines.get());
}

Workers::~Workers() {
  {
    std::lock_guard lock(mutex);
    stopping = true;
  }
  posted.notify_all();
  for (std::thread &helper : helpers)
    helper.join();
}

Status Workers::start(int64_t count) {
  while (std::ssize(helpers) + 1 < count)
    KERF_TRY(startThread(helpers, [this] { serve(); }));
  return {};
}

int64_t Workers::worthwhile(double operations) const {
  return std::clamp<double>(operations / operationsPerWorker, 1, helpers.size() + 1);
}

Status Workers::forEach(int64_t count, int64_t width, const Task &task) {
  int64_t wanted = std::min({count, width, std::ssize(helpers) + 1}) - 1;
  Job job{task, count, wanted};
  if (wanted <= 0) {
    work(job, callerScratch);
    return job.status;
  }
  {
    std::lock_guard lock(mutex);
    current = &job;
  }
  for (int64_t i = 0; i < wanted; ++i)
    posted.notify_one();
  work(job, callerScratch);

  // A helper that has not woken by now is not waited for.
  std::unique_lock lock(mutex);
  current = nullptr;
  finished.wait(lock, [&] { return job.helping == 0; });
  return job.status;
}

void Workers::work(Job &job, Scratch &scratch) {
  for (int64_t index = job.next++; index < job.count; index = job.next++) {
    if (Status status = job.task(index, scratch); !status.ok()) {
      job.next = job.count;
      std::lock_guard lock(mutex);
      job.status = status;
    }
  }
}

void Workers::serve() {
  Scratch scratch;
  std::unique_lock lock(mutex);
  while (true) {
    posted.wait(lock, [&] { return stopping || (current && current->vacancies > 0); });
    if (stopping)
      return;
    Job &job = *current;
    --job.vacancies;
    ++job.helping;
    lock.unlock();
    work(job, scratch);
    lock.lock();
    if (--job.helping == 0)
      finished.notify_one();
  }
}

} // namespace kerf::rt
