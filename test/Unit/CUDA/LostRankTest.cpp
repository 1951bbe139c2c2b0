// A rank that dies or stalls, as NCCL and the watchdog see it, with no launcher to step in.

#include "EmulatedTest.h"

#include "CUDA/Gpu.h"
#include "Emulator/Streams.h"
#include "kerf/Runtime/Launched.h"

#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

namespace kerf {
namespace {

class LostRankDeathTest : public EmulatedTest {
protected:
  /// Two ranks run two all-reduces. In step `lastStep`, rank 1 raises `signal` between them.
  void runAsRankZero(int signal, int lastStep, double timeoutSeconds) {
    static int stepsLeft = lastStep, raised = signal;
    ncclUniqueId id = {};
    ncclGetUniqueId(&id);
    std::signal(SIGCHLD, SIG_IGN);
    static const int rank = fork() == 0 ? 1 : 0;
    if (rank == 1)
      prctl(PR_SET_PDEATHSIG, SIGKILL);

    const KerfKernel sabotage = {"sabotage", 0, [](void **, void *on) -> int {
                                   return emulator::enqueue(static_cast<cudaStream_t>(on), [] {
                                     if (rank == 1 && --stepsLeft == 0)
                                       std::raise(raised);
                                   });
                                 }};
    auto allReduce = [](int64_t number) {
      return rt::Collective{{}, {}, rt::DType::F32, {{1, 2}}, {}, 1, 0, 256, number};
    };
    const rt::Program program = {.mesh = {{"tp", 2}},
                                 .step = {{allReduce(0), "first"},
                                          {rt::Wait{0}},
                                          {rt::Launch{0}},
                                          {allReduce(1), "second"},
                                          {rt::Wait{1}}}};

    // The peer has no watchdog, so only rank 0 speaks.
    std::optional<rt::Watchdog> watchdog;
    if (rank == 0)
      watchdog.emplace(rank, timeoutSeconds, rt::printFailure);
    cuda::Gpu gpu(program, &sabotage, {rank, rank, id, watchdog ? &*watchdog : nullptr}, lastStep);
    bool isWell = gpu.allocateArena(512).ok() && gpu.beginSteps().ok();
    for (int step = 0; isWell && step < lastStep; ++step)
      isWell = gpu.barrier().ok() && gpu.runStep().ok();
    _exit(2);
  }
};

TEST_F(LostRankDeathTest, ADeathIsNcclsAsynchronousError) {
  EXPECT_EXIT(runAsRankZero(SIGKILL, 1, 1000), testing::ExitedWithCode(1),
              "rank 0 stopped in the all-reduce over 'tp' in 'second' .collective 1 of the step.: "
              "NCCL reports: a remote process has exited");
}

TEST_F(LostRankDeathTest, AStallInAGraphIsNamedToo) {
  EXPECT_EXIT(runAsRankZero(SIGSTOP, 3, 2), testing::ExitedWithCode(1),
              "rank 0 stopped in the all-reduce over 'tp' in 'second' .collective 1 of the step.: "
              "no answer came in 2 s");
}

// The group's communicator is in the graph, so its abort never returns. That of all ranks is next.
TEST_F(LostRankDeathTest, AGraphHoldsUpNeitherTheOtherAbortsNorTheExit) {
  emulator::nccl().onAbort = [] { std::fputs("aborted\n", stderr); };
  EXPECT_EXIT(runAsRankZero(SIGKILL, 3, 1000), testing::ExitedWithCode(1),
              "a remote process has exited.*aborted\naborted\n");
}

} // namespace
} // namespace kerf
