#include "Workers.h"
#include "Files.h"
#include "Resources.h"

#include <latch>

namespace kerf::rt {
namespace {

/// Two threads poll on most machines, and the other number never does.
const int64_t threadCounts[] = {2, threadsPerRank(1, 0) + 2};

TEST(WorkersTest, RunsEachTaskOfManyShortJobsOnce) {
  for (int64_t threads : threadCounts) {
    Workers workers;
    ASSERT_EQ(errorOf(workers.start(threads)), "");
    for (int64_t job = 0; job < 5000; ++job) {
      std::vector<int> runs(job % 7);
      ASSERT_TRUE(workers
                      .forEach(std::ssize(runs), 1 + job % 5,
                               [&](int64_t task, Scratch &) {
                                 ++runs[task];
                                 return Status();
                               })
                      .ok());
      ASSERT_EQ(runs, std::vector(job % 7, 1));
    }
  }
}

TEST(WorkersTest, WakesEveryHelperThatHasFallenAsleep) {
  for (int64_t threads : threadCounts) {
    Workers workers;
    ASSERT_EQ(errorOf(workers.start(threads)), "");
    for (int job = 0; job < 20; ++job) {
      std::this_thread::sleep_for(std::chrono::microseconds(50 * job));
      // No task ends until each has a thread of its own.
      std::latch together(threads);
      const Status status = workers.forEach(threads, threads, [&](int64_t task, Scratch &) {
        together.arrive_and_wait();
        return task == job % threads ? Status(Error{"a task failed"}) : Status();
      });
      ASSERT_EQ(errorOf(status), "error: a task failed\n");
    }
  }
}

TEST(WorkersTest, NobodyPollsWhileThreadsOutnumberCores) {
  Workers first;
  ASSERT_EQ(errorOf(first.start(threadsPerRank(1, 0))), "");
  EXPECT_TRUE(CoreClaim::allFit());
  {
    Workers second;
    ASSERT_EQ(errorOf(second.start(1)), "");
    EXPECT_FALSE(CoreClaim::allFit());
  }
  EXPECT_TRUE(CoreClaim::allFit());
}

} // namespace
} // namespace kerf::rt
