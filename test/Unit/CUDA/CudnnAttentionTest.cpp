#include "AttentionLayer.h"
#include "CUDA/Attention/AttentionProbe.h"
#include "CUDA/Launch/RankProcesses.h"
#include "Emulator/Cudnn.h"

#include <cstdlib>

namespace kerf {
namespace {

using emulator::cudnn;
using emulator::GraphOperation;
using emulator::OperationGraph;
using rt::DType;
using testing::HasSubstr;
using testing::StartsWith;

class CudnnAttentionTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    cudnn() = {};
    unsetenv("KERF_CUDNN");
  }

  /// Checks the results, and returns the warnings.
  static std::string run(AttentionLayer &layer, int64_t steps = 1) {
    cudnn().plans = cudnn().executions = 0;
    testing::internal::CaptureStderr();
    const Status status = layer.arena.run(layer.program(), steps);
    std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_EQ(messageOf(status), "ok");
    layer.expectRight(4);
    return warnings;
  }

  static std::string run(LayerShape shape, DType dtype = DType::BF16) {
    shape.dtype = dtype;
    AttentionLayer layer(shape);
    return run(layer);
  }

  /// How many calls the step makes. Each shape has two plans, of which the small one runs once.
  static int64_t callsFor(const LayerShape &shape, DType dtype = DType::BF16) {
    EXPECT_EQ(run(shape, dtype), "");
    return cudnn().executions - cudnn().plans / 2;
  }

  /// Runs a layer on two ranks, of which the second calls `setUp` first. Each must make `calls`
  /// calls in its step. Returns the outcome, and then the warnings.
  static std::string runOnTwoRanks(int64_t calls, const std::function<void()> &setUp) {
    AttentionLayer layer({.dtype = DType::BF16});
    rt::Program program = layer.program();
    program.mesh = {{"dp", 2}};
    EXPECT_EQ(messageOf(emulator::installGpus(2)), "ok");
    ncclUniqueId id = {};
    EXPECT_EQ(ncclGetUniqueId(&id), ncclSuccess);
    testing::internal::CaptureStderr();
    const Status status = cuda::runRankProcesses(2, [&](int64_t rank) -> Status {
      if (rank == 1)
        setUp();
      KERF_TRY(layer.arena.run(program, 1, {rank, int(rank), id}));
      if (cudnn().executions == 0 || cudnn().executions - cudnn().plans / 2 == calls)
        return {};
      return Error{"cuDNN ran " + std::to_string(cudnn().executions) + " times"};
    });
    return messageOf(status) + "\n" + testing::internal::GetCapturedStderr();
  }
};

TEST_F(CudnnAttentionTest, RunsEachDirectionAsOneCall) {
  EXPECT_EQ(callsFor({}), 2);
  EXPECT_EQ(callsFor({.causal = false}, DType::F16), 2);
  EXPECT_EQ(callsFor({.order = "bk", .group = 1, .headSize = 136, .window = 4}), 2);
  EXPECT_EQ(callsFor({.queries = 5, .keys = 11, .headSize = 16, .valueSize = 24}), 2);
  EXPECT_EQ(callsFor({.queries = 11, .keys = 4, .window = INT64_MAX}), 2);
  EXPECT_EQ(callsFor({.order = "bg", .keyHeads = 1}), 2);
  EXPECT_EQ(callsFor({.order = "bkhg", .group = 2, .outerGroup = 2}), 2);
  EXPECT_EQ(callsFor({.order = "", .sequences = 1, .keyHeads = 1, .group = 1, .headSize = 136}), 2);
}

TEST_F(CudnnAttentionTest, LeavesToKerfsKernelsInSilenceWhatTheyDoBetter) {
  EXPECT_EQ(callsFor({.dropout = 0.1}), 0);
  EXPECT_EQ(callsFor({.order = "bk", .group = 1}), 1);
  setenv("KERF_CUDNN", "nondeterministic", 1);
  EXPECT_EQ(callsFor({.order = "bk", .group = 1}), 2);
}

TEST_F(CudnnAttentionTest, TakesMasksAsBiases) {
  EXPECT_EQ(callsFor({.causal = false, .mask = LayerMask{"bst"}}), 2);
  EXPECT_EQ(callsFor({.mask = LayerMask{"kgts"}}, DType::F16), 2);
  // The gradients of these are not cuDNN's.
  EXPECT_EQ(callsFor({.causal = false, .mask = LayerMask{"bt"}}), 1);
  EXPECT_EQ(callsFor({.mask = LayerMask{"kgst", true}}), 1);
  // Heads whose biases are not evenly spaced take a call for each key head.
  EXPECT_EQ(callsFor({.mask = LayerMask{"gt", true}}), 2);
}

TEST_F(CudnnAttentionTest, RepairsTheRowsWhoseBiasesOverflowInCudnn) {
  for (bool keepsLogSumExp : {false, true})
    EXPECT_EQ(callsFor({.keepsLogSumExp = keepsLogSumExp, .mask = LayerMask{"bst", true, true}}),
              1);
}

TEST_F(CudnnAttentionTest, LoopsOverTheDimensionsThatCudnnHasNoPlaceFor) {
  // In both, a call's logSumExp is not packed, so the gradient computes it again.
  EXPECT_EQ(callsFor({.headSize = 136, .sumsGroups = false}), 1 + 3 * 2);
  EXPECT_EQ(callsFor({.order = "bgk"}), 2 + 2);
}

TEST_F(CudnnAttentionTest, ComputesAMissingLogSumExpByTheForwardKernel) {
  EXPECT_EQ(callsFor({.keepsLogSumExp = false}), 3);
  EXPECT_EQ(callsFor({.headSize = 16, .keepsLogSumExp = false}), 3);
}

TEST_F(CudnnAttentionTest, PlansOnceAndReplaysFromAGraph) {
  AttentionLayer layer({.dtype = DType::BF16});
  rt::Program program = layer.program();
  program.step.insert(program.step.end(), {program.step[0], program.step[1]});
  ASSERT_EQ(messageOf(layer.arena.run(program, 4)), "ok");
  layer.expectRight(4);
  EXPECT_EQ(cudnn().plans, 4);
  EXPECT_EQ(cudnn().executions, 2 + 4 + 4); // The comparisons, the first step and the capture.
}

TEST_F(CudnnAttentionTest, LeavesF32AloneInSilence) { EXPECT_EQ(callsFor({}, DType::F32), 0); }

TEST_F(CudnnAttentionTest, CanBeTurnedOff) {
  setenv("KERF_CUDNN", "off", 1);
  EXPECT_EQ(callsFor({.headSize = 4}), 0);
  EXPECT_EQ(callsFor({}), 0);
  setenv("KERF_CUDNN", "no", 1);
  AttentionLayer layer({});
  EXPECT_EQ(
      layer.arena.run(layer.program()).error().str(),
      "error: KERF_CUDNN cannot be 'no'\nnote: set it to 'on', 'off' or 'nondeterministic'\n");
}

TEST_F(CudnnAttentionTest, AccumulatesTheQueriesGradientsOnlyIfAskedTo) {
  bool accumulates = false;
  cudnn().miscompile = [&](OperationGraph &graph) {
    accumulates = graph.operations.back().kind != GraphOperation::Matmul;
  };
  EXPECT_EQ(callsFor({}), 2);
  EXPECT_FALSE(accumulates);
  setenv("KERF_CUDNN", "nondeterministic", 1);
  EXPECT_EQ(callsFor({}), 2);
  EXPECT_TRUE(accumulates);
}

TEST_F(CudnnAttentionTest, TakesAnEngineThatVariesOnlyForSuchAGradient) {
  cudnn().isNondeterministic = true;
  EXPECT_THAT(run({}), HasSubstr("cuDNN has no kernel for it on this GPU"));
  EXPECT_EQ(cudnn().executions, 0);
  setenv("KERF_CUDNN", "nondeterministic", 1);
  EXPECT_THAT(run({}), StartsWith("warning: attention runs"));
  EXPECT_EQ(cudnn().executions, 2);
}

TEST_F(CudnnAttentionTest, WarnsOnceOfWhatItLeaves) {
  EXPECT_EQ(run({.headSize = 12}),
            "warning: attention runs on the slower portable kernel, not on cuDNN: its head size is "
            "not a multiple of 8\n"
            "note: set KERF_CUDNN=off to choose that kernel without this warning\n");
  EXPECT_THAT(run({.skew = 4}), HasSubstr("its rows do not start at multiples of 16 bytes"));
  EXPECT_THAT(run({.queries = 12, .keys = 4, .window = 3}), HasSubstr("more queries than keys"));
  EXPECT_EQ(cudnn().executions, 0);
  EXPECT_THAT(run({.queries = 1, .keys = 1}), StartsWith("warning: attention's gradient runs"));
  EXPECT_EQ(cudnn().executions, 0);
}

TEST_F(CudnnAttentionTest, DropsALibraryThatGivesWrongAnswers) {
  auto replacing = [](cudnnPointwiseMode_t right, cudnnPointwiseMode_t wrong) {
    return [=](OperationGraph &graph) {
      for (GraphOperation &op : graph.operations)
        if (op.kind == GraphOperation::Pointwise && op.mode == right)
          op.mode = wrong;
    };
  };
  cudnn().miscompile = replacing(CUDNN_POINTWISE_CMP_GT, CUDNN_POINTWISE_CMP_GE);
  EXPECT_THAT(run({.window = 5}),
              StartsWith("warning: all attention runs on the slower portable kernel, not on cuDNN: "
                         "cuDNN is wrong on a small problem: its output has "));
  EXPECT_EQ(cudnn().executions, 1);
  cudnn().miscompile = replacing(CUDNN_POINTWISE_LOG, CUDNN_POINTWISE_IDENTITY);
  EXPECT_THAT(run({}), HasSubstr("its logSumExp has "));
}

TEST_F(CudnnAttentionTest, AWrongGradientDropsTheForwardKernelToo) {
  cudnn().miscompile = [](OperationGraph &graph) {
    for (GraphOperation &op : graph.operations)
      if (op.kind == GraphOperation::Reduction && !op.result.isVirtual)
        op.mode = CUDNN_REDUCE_TENSOR_MAX;
  };
  EXPECT_THAT(run({}), HasSubstr("its key gradient has "));
  EXPECT_EQ(cudnn().executions, 2);
}

TEST_F(CudnnAttentionTest, NoticesALibraryThatIgnoresTheGapsBetweenRows) {
  cudnn().miscompile = [](OperationGraph &graph) {
    GraphOperation &scores = graph.operations[0];
    if (scores.kind == GraphOperation::Matmul)
      scores.inputs[0].strides[2] = scores.inputs[0].sizes[1] * scores.inputs[0].sizes[3];
  };
  EXPECT_THAT(run({}), HasSubstr("its output has "));
}

TEST_F(CudnnAttentionTest, FallsBackFromAFailingLibrary) {
  cudnn().mostExecutions = 0;
  EXPECT_THAT(run({}), HasSubstr("CUDNN_STATUS_EXECUTION_FAILED: the kernel did not start"));
  cudnn() = {.hasEngine = false};
  EXPECT_THAT(run({}), HasSubstr("cuDNN has no kernel for it on this GPU"));
  cudnn() = {.version = 91002};
  EXPECT_THAT(run({}), HasSubstr("cuDNN has version 9.10\nnote: install 9.16 or later, or set"));
}

TEST_F(CudnnAttentionTest, RunsOnAllRanksOrOnNone) {
  EXPECT_EQ(runOnTwoRanks(2, [] {}), "ok\n");
  EXPECT_THAT(runOnTwoRanks(0, [] { cudnn().hasEngine = false; }),
              testing::AllOf(StartsWith("ok\n"), HasSubstr("another rank does without it"),
                             HasSubstr("warning: on rank 1, attention runs")));
  EXPECT_THAT(runOnTwoRanks(0, [] { setenv("KERF_CUDNN", "off", 1); }),
              StartsWith("ok\nwarning: attention runs on the slower portable kernel"));
}

TEST_F(CudnnAttentionTest, AFailureInTheStepIsAnError) {
  EXPECT_THAT(runOnTwoRanks(2, [] { cudnn().mostExecutions = 3; }),
              testing::AllOf(HasSubstr("CUDNN_STATUS_EXECUTION_FAILED"),
                             testing::Not(HasSubstr("warning"))));
}

TEST_F(CudnnAttentionTest, AWorkspaceThatDoesNotFitIsAnError) {
  cudnn().miscompile = [](OperationGraph &) {
    cudnn().workspaceBytes = cudnn().plans == 3 ? int64_t(1) << 50 : 1024;
  };
  AttentionLayer layer({.dtype = DType::BF16});
  EXPECT_THAT(layer.arena.run(layer.program()).error().str(),
              HasSubstr("workspace that cuDNN's attention needs\nnote: set KERF_CUDNN=off"));
}

TEST_F(CudnnAttentionTest, SplitsAGradientWhoseScoresWouldBeHuge) {
  rt::AttentionGrad grad = AttentionLayer({.dtype = DType::BF16, .keyHeads = 8, .group = 4}).grad;
  grad.forward.queries = grad.forward.keys = 8192;
  grad.forward.logSumExp = {0, {8192 * 32, 8192 * 4, 8192, 1, 1}};
  const auto whole = rt::attention::callsOf({grad.forward, &grad}, /*usesAtomics=*/true);
  ASSERT_TRUE(whole.ok());
  EXPECT_EQ(whole->size(), 1U);
  const auto parts = rt::attention::callsOf({grad.forward, &grad}, /*usesAtomics=*/false);
  ASSERT_TRUE(parts.ok());
  std::vector<int64_t> firstHeads;
  for (const rt::attention::Call &call : *parts) {
    EXPECT_EQ(call.shape.sizes(rt::attention::Query), (rt::attention::Dims{1, 8, 8192, 8}));
    firstHeads.push_back(call.offsets[rt::attention::LogSumExp] / 4 / 8192);
  }
  EXPECT_THAT(firstHeads, testing::UnorderedElementsAre(0, 8, 16, 24, 32, 40, 48, 56));
}

TEST_F(CudnnAttentionTest, NeedsNoWorkspaceForLongSequences) {
  rt::AttentionGrad grad = AttentionLayer({.dtype = DType::BF16, .headSize = 192}).grad;
  for (int64_t length = 128; length <= 1 << 20; length *= 2) {
    grad.forward.queries = grad.forward.keys = length;
    const int64_t bytes = rt::attention::workspaceBytes({grad.forward, &grad}, INFINITY);
    EXPECT_LT(bytes, 1.1 * rt::attention::maxScoreBytes);
    EXPECT_EQ(bytes > 0, length <= 8192) << length;
  }
}

TEST_F(CudnnAttentionTest, ComparesOnFewRowsInTheSameLayout) {
  using namespace rt::attention;
  Shape shape = {DType::BF16, 4, 8, 4, 4096, 4096, 64, 64, true, 1024};
  for (Operand operand : {Query, Key, Value})
    shape.strides[operand] = {4096 * 3072, 64, 3072, 1};
  shape.strides[Out] = packedStrides(shape.sizes(Out));
  const Shape small = cuda::shrink(shape);
  EXPECT_EQ(small.sizes(Query), (Dims{2, 4, 144, 64}));
  EXPECT_EQ(small.window, 48);
  EXPECT_EQ(small.strides[Query], (Dims{144 * 264, 64, 264, 1}));
  EXPECT_EQ(small.strides[Out], packedStrides(small.sizes(Out)));
}

// The comparison must allow for the rounding of sums over whole tiles.
TEST_F(CudnnAttentionTest, AgreesOnTheLargestSmallProblem) {
  EXPECT_EQ(callsFor({.sequences = 1, .keyHeads = 1, .group = 2, .queries = 150, .keys = 150}), 2);
}

} // namespace
} // namespace kerf
