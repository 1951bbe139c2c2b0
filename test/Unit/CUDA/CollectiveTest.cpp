#include "EmulatedTest.h"
#include "HostArena.h"

#include "CUDA/Launch/RankProcesses.h"
#include "kerf/Formats/Shard.h"

#include <csignal>
#include <future>
#include <unistd.h>

namespace kerf {
namespace {

using Kind = rt::CollectiveKind;
using rt::DType;
using testing::HasSubstr;

/// Small whole numbers, whose sums every type holds exactly.
double inputOf(DType dtype, int64_t rank, int64_t index) {
  const int64_t value = (rank * 5 + index * 3 + rank * index) % 13;
  return dtype == DType::Bool ? value == 0 : value - 6;
}

double expectedOf(const rt::Collective &c, int64_t rank, int64_t index) {
  const int64_t members = rt::groupSize(c.group), position = rt::groupPosition(c.group, rank);
  const int64_t piece = c.count / members;
  auto from = [&](int64_t member, int64_t at) {
    return inputOf(c.dtype, rt::groupMember(c.group, rank, member), at);
  };
  if (c.kind == Kind::AllGather)
    return from(index / c.count, index % c.count);
  if (c.kind == Kind::AllToAll)
    return from(index / piece, position * piece + index % piece);
  if (c.kind == Kind::Permute)
    return from(rt::groupPosition(c.target, rank), index);
  const int64_t at = c.kind == Kind::ReduceScatter ? position * piece + index : index;
  double result = from(0, at);
  for (int64_t member = 1; member < members; ++member)
    result = c.reduction == rt::Reduction::Sum && c.dtype != DType::Bool
                 ? result + from(member, at)
                 : std::max(result, from(member, at));
  return result;
}

int64_t outputCount(const rt::Collective &c) {
  return c.kind == Kind::AllGather       ? c.count * rt::groupSize(c.group)
         : c.kind == Kind::ReduceScatter ? c.count / rt::groupSize(c.group)
                                         : c.count;
}

class CollectiveTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    ASSERT_EQ(ncclGetUniqueId(&id), ncclSuccess);
  }

  /// Starts all the collectives, waits for only the first, and checks each on each rank.
  std::string run(int64_t ranks, std::vector<rt::Collective> collectives, int64_t steps) {
    return messageOf(cuda::runRankProcesses(ranks, [&](int64_t rank) -> Status {
      HostArena arena;
      rt::Program program = {.mesh = {{"x", ranks}}};
      for (rt::Collective &c : collectives) {
        c.id = std::ssize(program.step);
        c.input = arena.add(c.dtype, c.count);
        c.output = arena.add(c.dtype, outputCount(c));
        for (int64_t i = 0; i < c.count; ++i)
          arena.set(c.dtype, c.input, i, inputOf(c.dtype, rank, i));
        program.step.push_back({c});
      }
      program.step.push_back({rt::Wait{0}});
      KERF_TRY(arena.run(program, steps, {rank, int(rank), id}));
      for (const rt::Collective &c : collectives)
        for (int64_t i = 0; i < outputCount(c); ++i)
          if (arena.get(c.dtype, c.output, i) != expectedOf(c, rank, i))
            return Error{"collective " + std::to_string(c.id) + " is wrong on rank " +
                         std::to_string(rank) + " at " + std::to_string(i)};
      return {};
    }));
  }

  /// Runs `calls` on two ranks that share a communicator and have a buffer each.
  std::string onTwoRanks(const std::function<void(int rank, ncclComm_t, float *)> &calls) {
    return messageOf(cuda::runRankProcesses(2, [&](int64_t rank) -> Status {
      ncclComm_t communicator = nullptr;
      KERF_CHECK(cudaSetDevice(rank));
      KERF_CHECK(ncclCommInitRank(&communicator, 2, id, rank));
      calls(rank, communicator, allocate(16));
      KERF_CHECK(cudaStreamSynchronize(stream));
      KERF_CHECK(ncclCommDestroy(communicator));
      return {};
    }));
  }

  ncclUniqueId id = {};
};

/// On a mesh of 2 x 3 x 2 ranks. One group lists its members out of the order of their ranks.
std::vector<rt::Collective> everyCollective() {
  const rt::RankAxis outer = {6, 2}, middle = {2, 3}, inner = {1, 2};
  std::vector<rt::Collective> all;
  for (DType dtype : {DType::Bool, DType::I8, DType::I16, DType::I32, DType::I64, DType::F16,
                      DType::BF16, DType::F32, DType::F64}) {
    for (const rt::RankAxes &group : {rt::RankAxes{middle}, rt::RankAxes{inner, outer}}) {
      for (rt::Reduction reduction : {rt::Reduction::Sum, rt::Reduction::Max})
        for (Kind kind : {Kind::AllReduce, Kind::ReduceScatter})
          all.push_back({kind, reduction, dtype, group, {}, 12});
      for (Kind kind : {Kind::AllGather, Kind::AllToAll})
        all.push_back({kind, {}, dtype, group, {}, 12});
    }
    all.push_back({Kind::Permute, {}, dtype, {middle, inner}, {inner, middle}, 5});
  }
  return all;
}

TEST_F(CollectiveTest, EveryKindAndType) { EXPECT_EQ(run(12, everyCollective(), 1), "ok"); }

TEST_F(CollectiveTest, EveryKindAndTypeInAGraph) { EXPECT_EQ(run(12, everyCollective(), 3), "ok"); }

TEST_F(CollectiveTest, ManyRanksAndLongBuffers) {
  EXPECT_EQ(run(32,
                {{Kind::AllReduce, {}, DType::F32, {{1, 32}}, {}, 64},
                 {Kind::AllGather, {}, DType::F32, {{16, 2}}, {}, 40001}},
                1),
            "ok");
}

TEST_F(CollectiveTest, EachCommunicatorAddsInItsOwnOrder) {
  // The 1 survives only if it is added last.
  const double terms[] = {1, 0x1p30, -0x1p30}, sums[] = {0, 1};
  EXPECT_EQ(messageOf(cuda::runRankProcesses(
                6,
                [&](int64_t rank) -> Status {
                  HostArena arena;
                  const int64_t input = arena.add(DType::F32, 1), output = arena.add(DType::F32, 1);
                  arena.set(DType::F32, input, 0, terms[rank / 2]);
                  const rt::Collective sum = {Kind::AllReduce, {},    DType::F32, {{2, 3}}, {}, 1,
                                              input,           output};
                  KERF_TRY(arena.run({.mesh = {{"dp", 3}, {"tp", 2}}, .step = {{sum}}}, 1,
                                     {rank, int(rank), id}));
                  if (arena.get(DType::F32, output, 0) == sums[rank % 2])
                    return {};
                  return Error{"rank " + std::to_string(rank) + " has another sum"};
                })),
            "ok");
}

// The emulator runs only the work that the host's wait depends on.
TEST_F(CollectiveTest, AConsumerDoesNotWaitForTheCopyToTheHost) {
  const rt::Collective sum = {Kind::AllReduce, {}, DType::F32, {{1, 1}}, {}, 1, 0, 4};
  const rt::Program program = {.mesh = {{"x", 1}}, .step = {{sum}}};
  cuda::Collectives collectives(program, 0, id, nullptr);
  ASSERT_EQ(messageOf(collectives.connect()), "ok");
  float *arena = allocate(2);
  arena[0] = 7;
  const rt::Waiting step = collectives.watchStep(program.step);
  ASSERT_EQ(messageOf(collectives.start(sum, reinterpret_cast<char *>(arena), stream)), "ok");
  ASSERT_EQ(messageOf(collectives.wait(sum.id, stream)), "ok");
  ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(arena[1], 7);
  EXPECT_THAT(collectives.firstUnfinished(), HasSubstr("collective 0"));

  ASSERT_EQ(messageOf(collectives.waitForAll(stream)), "ok");
  ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(collectives.firstUnfinished(), "");
}

TEST_F(CollectiveTest, ReportsMismatchedCalls) {
  const std::string message = onTwoRanks([&](int rank, ncclComm_t communicator, float *data) {
    ncclAllReduce(data, data, 4 + rank, ncclFloat32, ncclSum, communicator, stream);
  });
  EXPECT_THAT(message, HasSubstr("mismatched collectives"));
  EXPECT_THAT(message, HasSubstr("an all-reduce (sum) of 4 float32"));
  EXPECT_THAT(message, HasSubstr("an all-reduce (sum) of 5 float32"));
}

TEST_F(CollectiveTest, ReportsARankThatStaysAway) {
  EXPECT_THAT(onTwoRanks([&](int rank, ncclComm_t communicator, float *data) {
                if (rank == 1)
                  ncclAllGather(data, data + 8, 4, ncclFloat32, communicator, stream);
              }),
              HasSubstr("deadlock: rank 1 waits in an all-gather of 4 float32"));
}

TEST_F(CollectiveTest, ReportsSendsThatWaitForEachOther) {
  EXPECT_THAT(onTwoRanks([&](int rank, ncclComm_t communicator, float *data) {
                ncclSend(data, 1, ncclFloat32, 1 - rank, communicator, stream);
                ncclRecv(data, 1, ncclFloat32, 1 - rank, communicator, stream);
              }),
              HasSubstr("deadlock"));
}

TEST_F(CollectiveTest, ReportsACommunicatorThatAGraphOutlives) {
  cudaGraph_t graph = nullptr;
  EXPECT_THAT(onTwoRanks([&](int, ncclComm_t communicator, float *data) {
                cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
                ncclAllReduce(data, data, 4, ncclFloat32, ncclSum, communicator, stream);
                cudaStreamEndCapture(stream, &graph);
              }),
              HasSubstr("destroyed while a graph or a stream still uses it"));
}

TEST_F(CollectiveTest, AnAbortWaitsForAGraph) {
  ncclComm_t communicator = nullptr;
  ASSERT_EQ(ncclCommInitRank(&communicator, 1, id, 0), ncclSuccess);
  float *data = allocate(4);
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  ncclAllReduce(data, data, 4, ncclFloat32, ncclSum, communicator, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);

  auto aborted = std::async(std::launch::async, ncclCommAbort, communicator);
  EXPECT_EQ(aborted.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  cudaGraphDestroy(graph);
  EXPECT_EQ(aborted.get(), ncclSuccess);
  EXPECT_EQ(ncclCommDestroy(communicator), ncclSuccess);
}

TEST_F(CollectiveTest, ReportsTwoRanksOnOneGpu) {
  EXPECT_THAT(messageOf(cuda::runRankProcesses(
                  2,
                  [&](int64_t rank) {
                    ncclComm_t communicator = nullptr;
                    cudaSetDevice(0);
                    return cuda::check(ncclCommInitRank(&communicator, 2, id, rank), "call");
                  })),
              HasSubstr("two ranks use GPU 0"));
}

TEST(RankProcessesTest, AFailureStopsTheOthers) {
  const Status status = cuda::runRankProcesses(4, [](int64_t rank) -> Status {
    if (rank != 2)
      while (true)
        pause();
    return Error{"the cause", "the remedy"};
  });
  ASSERT_FALSE(status.ok());
  EXPECT_EQ(status.error().str(), "error: the cause\nnote: the remedy\n");
}

TEST(RankProcessesTest, ADeathIsAnError) {
  EXPECT_THAT(messageOf(cuda::runRankProcesses(2,
                                               [](int64_t rank) -> Status {
                                                 if (rank == 1)
                                                   std::raise(SIGKILL);
                                                 return {};
                                               })),
              HasSubstr("rank 1 was ended by a signal"));
}

} // namespace
} // namespace kerf
