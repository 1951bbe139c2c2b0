#include "Workers.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <system_error>

namespace kerf::rt {
namespace {

/// Some tens of microseconds of vector arithmetic: what waking a thread costs.
constexpr double operationsPerWorker = 1 << 20;
/// As long a read from memory, and one of a microsecond or two, which is enough for one that polls.
constexpr double bytesPerSleeper = 256 << 10, bytesPerPoller = 32 << 10;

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
  stopping = true;
  posted.ring();
  for (std::thread &helper : helpers)
    helper.join();
}

Status Workers::start(int64_t count) {
  claim.set(std::max(count, std::ssize(helpers) + 1));
  while (std::ssize(helpers) + 1 < count)
    KERF_TRY(startThread(helpers, [this] { serve(); }));
  return {};
}

int64_t Workers::worthwhile(double operations) const {
  return std::clamp<double>(operations / operationsPerWorker, 1, helpers.size() + 1);
}

int64_t Workers::worthwhileToRead(double bytes) const {
  return worthwhile(bytes / (CoreClaim::allFit() ? bytesPerPoller : bytesPerSleeper) *
                    operationsPerWorker);
}

Status Workers::forEach(int64_t count, int64_t width, const Task &task) {
  int64_t wanted = std::min({count, width, std::ssize(helpers) + 1}) - 1;
  Job job{task, count};
  if (wanted <= 0) {
    work(job, callerScratch);
    return job.status;
  }
  current = &job;
  left = 0;
  vacancies = wanted;
  posted.ring(wanted);
  work(job, callerScratch);

  // A helper that has not come by now is not waited for.
  const int64_t joined = wanted - vacancies.exchange(0);
  finished.waitUntil([&] { return left == joined; });
  current = nullptr;
  return job.status;
}

void Workers::work(Job &job, Scratch &scratch) {
  for (int64_t index = job.next++; index < job.count; index = job.next++) {
    if (Status status = job.task(index, scratch); !status.ok()) {
      job.next = job.count;
      std::lock_guard lock(statusMutex);
      job.status = status;
    }
  }
}

void Workers::serve() {
  Scratch scratch;
  while (true) {
    posted.waitUntil([&] { return stopping || vacancies > 0; });
    if (stopping)
      return;
    if (int64_t open = vacancies; open == 0 || !vacancies.compare_exchange_strong(open, open - 1))
      continue;
    work(*current, scratch);
    ++left;
    finished.ring();
  }
}

} // namespace kerf::rt
