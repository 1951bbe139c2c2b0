// Saves that go on under the next steps.

#include "Train/Saver.h"
#include "FakeTraining.h"

#include <cmath>
#include <csignal>
#include <sys/wait.h>
#include <thread>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;

class SaverTest : public FakeTraining {
protected:
  SaverTest() {
    useMesh(2, 1);
    request.train.saveEvery = 3;
  }
  /// Has the last rank, or every rank, do something at the end of that step.
  void inStep(int64_t step, bool onAllRanks, std::function<void(FakeDevice &)> act) {
    afterStep = [=, act = std::move(act)](FakeDevice &device) {
      if (device.steps == step && (onAllRanks || device.rank == 1))
        act(device);
    };
  }
  int64_t heldStep() const {
    const Result<Manifest> manifest = Manifest::read(request.train.save);
    return manifest.ok() ? manifest->position.step : 0;
  }
};

TEST_F(SaverTest, ANaNAtALaterStepCommitsThePendingSave) {
  inStep(5, true, [](FakeDevice &device) { *device.at<float>("loss") = NAN; });
  EXPECT_THAT(errorOf(train(9)), AllOf(HasSubstr("NaN at step 5"), HasSubstr("holds step 3")));
  EXPECT_THAT(saved("gain"), Each(4)) << "the weights are those of step 3, and not later ones";
}

TEST_F(SaverTest, ANaNAtTheNextStepDropsIt) {
  inStep(7, true, [](FakeDevice &device) { *device.at<float>("loss") = NAN; });
  EXPECT_THAT(errorOf(train(9)), AllOf(HasSubstr("NaN at step 7"), HasSubstr("holds step 3")));
  EXPECT_THAT(saved("gain"), Each(4));
  EXPECT_FALSE(fs::exists(pathOf("saved/kerf-shards-2")));
}

TEST_F(SaverTest, OneRanksFailureToWriteEndsTheRunAndKeepsTheCheckpoint) {
  inStep(6, false, [](FakeDevice &device) { *device.at<float>("gain") = NAN; });
  EXPECT_THAT(errorOf(train(99)),
              AllOf(HasSubstr("'gain' is no longer finite"), HasSubstr("still holds step 3")));
  EXPECT_THAT(saved("gain"), Each(4));
}

TEST_F(SaverTest, ASignalFinishesThePendingSaveBeforeItsOwn) {
  inStep(4, false, [](FakeDevice &) { raise(SIGTERM); });
  EXPECT_THAT(errorOf(train(9)), HasSubstr("holds step 4"));
  EXPECT_THAT(saved("gain"), Each(5));
  EXPECT_TRUE(fs::exists(pathOf("saved/kerf-shards-2")));
  EXPECT_FALSE(fs::exists(pathOf("saved/kerf-shards-1")));
}

TEST_F(SaverTest, AKillInAnyStepLeavesAWholeCheckpoint) {
  ASSERT_EQ(errorOf(train(1)), "");
  request.train.resume = request.train.save;
  request.train.saveEvery = 2;
  for (int64_t step = 1; step < 7; ++step) {
    inStep(step, false, [](FakeDevice &) { raise(SIGKILL); });
    const int64_t before = heldStep();
    if (fork() == 0)
      _exit(train(99).ok() ? 0 : 1);
    int status = 0;
    wait(&status);
    ASSERT_TRUE(WIFSIGNALED(status));
    EXPECT_LE(heldStep(), std::max(before, before + step - 2)) << "it lacks a finite next step";
    EXPECT_THAT(saved("gain"), Each(heldStep() + 1));
  }
  EXPECT_GT(heldStep(), 1);
}

TEST_F(SaverTest, WritesFromACopyOrWithoutMemoryInPlace) {
  useMesh(1, 1);
  for (const double spare : {1e9, 0.0}) {
    fs::remove_all(request.train.save);
    uint8_t offer = 0;
    FakeDevice device;
    device.program = &program;
    device.meet = [] { return Status(); };
    device.offers = {&offer, 1};
    device.beforeDownload = [trainer = std::this_thread::get_id()](FakeDevice &) {
      EXPECT_EQ(std::this_thread::get_id(), trainer);
    };
    ASSERT_EQ(errorOf(device.allocateArena(program.arenaBytes)), "");
    ASSERT_EQ(errorOf(device.clear(0, program.arenaBytes)), "");
    const Extras extras;
    Saver saver(program, {}, request.train, device, 0);
    saver.spareMemory = [=] { return spare; };
    ASSERT_EQ(errorOf(saver.begin({.layout = *shardTableOf(program, {})}, extras, 0, 0)), "");

    ASSERT_EQ(errorOf(saver.start({.step = 1, .lossScale = 0.1})), "");
    if (spare == 0)
      EXPECT_TRUE(fs::exists(pathOf("saved/kerf-shards-1/rank-0.safetensors")));
    ASSERT_EQ(errorOf(device.runStep()), "");
    ASSERT_EQ(errorOf(saver.exchange(0)), "");
    EXPECT_EQ(heldStep(), 0);
    saver.confirm();
    while (saver.savedStep != 1) {
      ASSERT_EQ(errorOf(saver.exchange(0)), "");
      std::this_thread::yield();
    }
    EXPECT_THAT(saved("gain"), Each(0));
    EXPECT_EQ(Manifest::read(request.train.save)->position.lossScale, 0.1);
  }
}

TEST_F(SaverTest, SpareMemoryLeavesOutWhatAControlGroupHolds) {
  put("proc/meminfo", "MemAvailable: 10 kB\nSwapFree: 90 kB\n");
  EXPECT_EQ(HostMemory::read(folder).spare, 10240);
  put("proc/self/cgroup", "0::/job\n");
  put("sys/fs/cgroup/job/memory.max", "5000");
  put("sys/fs/cgroup/job/memory.stat", "anon 3000\nfile 1500\nshmem 500\n");
  EXPECT_EQ(HostMemory::read(folder).spare, 1500);
}

} // namespace
} // namespace kerf::rt
