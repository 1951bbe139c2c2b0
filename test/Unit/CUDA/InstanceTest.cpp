// An instance whose two ranks are threads, and add up their numbers.

#include "Emulator/Prelude.h"

#include "CUDA/Kernels/Kernel.cuh"
#include "EmulatedTest.h"
#include "Emulator/PerGpu.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/InstanceHandle.h"

namespace kerf::cuda {
namespace {

using rt::statusOf;
using testing::HasSubstr;

__global__ void number(const int64_t *rank, int64_t *out) { store(out, load(rank) + 10); }

class InstanceTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    program.mesh = {{"dp", 2}};
    program.arenaBytes = 768;
    program.rankOffset = 0;
    program.bindings = {rt::wholeOutput("sum", rt::DType::I64, {1})};
    program.bindings[0].offset = 512;
    program.kernels = {"number"};
    program.step = {{rt::Launch{0, {0, 256}}},
                    {rt::Collective{{}, {}, rt::DType::I64, {{1, 2}}, {}, 1, 256, 512, 0}},
                    {rt::Wait{0}}};
  }

  std::string create(const KerfPlacement &placement = {}) {
    const std::string description = rt::serialize(program);
    const KerfProgram compiled = {KERF_PROGRAM_ABI_VERSION, description.c_str(), 1, &kernel};
    KerfInstance *made = nullptr;
    const Status status = statusOf(kerfInstanceCreate(&compiled, &placement, &made));
    instance.reset(made);
    return messageOf(status);
  }
  std::string run() { return messageOf(statusOf(kerfInstanceRun(instance.get(), nullptr))); }

  rt::Program program;
  KerfKernel kernel = {"number", 2, launch<number, 1, 1>};
  rt::InstanceHandle instance;
};

TEST_F(InstanceTest, ARankThatFailsInAStepEndsTheWaitOfTheOther) {
  const auto working = std::exchange(kernel.launch, [](void **arguments, void *on) {
    if (emulator::currentGpu() == 1)
      throw std::bad_alloc();
    return launch<number, 1, 1>(arguments, on);
  });
  ASSERT_EQ(create(), "ok");
  EXPECT_EQ(run(), "the host ran out of memory");
  EXPECT_EQ(run(), "an earlier call left the GPUs unusable: the host ran out of memory");

  instance.reset();
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  kernel.launch = working;
  ASSERT_EQ(create(), "ok");
  EXPECT_EQ(run(), "ok");
  int64_t sum = 0;
  const KerfBuffer buffer = {&sum, sizeof sum};
  EXPECT_EQ(kerfInstanceRead(instance.get(), "sum", &buffer), nullptr);
  EXPECT_EQ(sum, 21);
}

TEST_F(InstanceTest, RefusesWhatCannotBePlaced) {
  auto fails = [](void *, size_t, void *) { return 1; };
  EXPECT_THAT(create({.mpi = this}), HasSubstr("an MPI communicator cannot carry"));
  EXPECT_THAT(create({.rank = 1, .ranks = 2}), HasSubstr("no way to reach them"));
  EXPECT_THAT(create({.broadcast = fails, .ranks = 3}), HasSubstr("job has 3 ranks, but the"));
  EXPECT_THAT(create({.broadcast = fails, .rank = 2, .ranks = 2}), HasSubstr("has no rank 2"));
  EXPECT_THAT(create({.broadcast = fails, .ranks = 2}), HasSubstr("broadcast of NCCL's id failed"));
  program.arenaBytes = int64_t(1) << 46;
  EXPECT_THAT(create(), HasSubstr("a rank needs 64"));
  EXPECT_EQ(instance, nullptr);
}

} // namespace
} // namespace kerf::cuda
