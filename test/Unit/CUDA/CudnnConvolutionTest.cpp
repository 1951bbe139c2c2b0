#include "../Runtime/ConvolutionCase.h"
#include "EmulatedTest.h"
#include "Emulator/Cudnn.h"
#include "HostArena.h"

#include <cstdlib>

namespace kerf {
namespace {

using emulator::cudnn;
using rt::DType;
using testing::HasSubstr;

const rt::ConvolutionShape layer = {3, 2, 3, 4, {{9, 5, 3, 2, 1, 1}, {8, 4, 3, 2, 1, 0}}};

class CudnnConvolutionTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    cudnn() = {};
    unsetenv("KERF_CUDNN");
  }

  /// Runs three steps, so that one is a graph. Checks the result, and returns the warnings.
  static std::string run(const rt::ConvolutionShape &shape, DType dtype = DType::F32,
                         rt::ConvolutionResult result = rt::ConvolutionResult::Forward) {
    rt::ConvolutionCase test(shape, result, dtype);
    HostArena arena;
    arena.bytes = test.arena.bytes;
    cudnn().executions = 0;
    testing::internal::CaptureStderr();
    const Status status = arena.run({.step = {{test.op}}}, 3);
    std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_EQ(messageOf(status), "ok");
    test.arena.bytes = arena.bytes;
    test.expectRight();
    return warnings;
  }
};

// The stand-in's first engines round f32 to TF32, which the comparison at start-up would find.
TEST_F(CudnnConvolutionTest, RunsAllThreeResultsWithoutTf32) {
  const rt::ConvolutionShape shapes[] = {
      layer,
      {2, 1, 4, 3, {{7, 7, 2, 1, 3, 3}}, true},
      {1, 4, 1, 1, {{3, 3, 3, 1, 1, 1}, {4, 2, 2, 2, 1, 0}, {5, 5, 1, 1, 1, 0}}},
      {2, 1, 8, 8, {{4, 2, 1, 2, 1, 0}, {4, 2, 1, 2, 1, 0}}}};
  for (const rt::ConvolutionShape &shape : shapes)
    for (DType dtype : {DType::F32, DType::BF16, DType::F16})
      for (rt::ConvolutionResult result : rt::convolutionResults) {
        EXPECT_EQ(run(shape, dtype, result), "");
        EXPECT_GT(cudnn().executions, 1);
      }
}

TEST_F(CudnnConvolutionTest, LeavesF64ToTheOwnKernels) {
  EXPECT_EQ(run(layer, DType::F64), "");
  EXPECT_EQ(cudnn().executions, 0);
}

TEST_F(CudnnConvolutionTest, TakesAtomicsOnlyIfAsked) {
  cudnn().isNondeterministic = true;
  EXPECT_THAT(run(layer), HasSubstr("cuDNN has no kernel for it"));
  setenv("KERF_CUDNN", "nondeterministic", 1);
  EXPECT_EQ(run(layer), "");
}

TEST_F(CudnnConvolutionTest, PassesOverAnEngineWithAHugeWorkspace) {
  cudnn().workspaceBytes = rt::Convolution::maxWorkspaceBytes + 1;
  EXPECT_THAT(run(layer), HasSubstr("need too much workspace"));
}

TEST_F(CudnnConvolutionTest, DropsALibraryThatRoundsInSecret) {
  cudnn().miscompile = [](emulator::OperationGraph &graph) {
    if (auto &convolution = graph.operations[0].convolution)
      convolution->roundsToTf32 = true;
  };
  EXPECT_THAT(run(layer), HasSubstr("every convolution runs on the slower portable kernel, not on "
                                    "cuDNN: cuDNN is wrong on a small problem"));
  EXPECT_EQ(cudnn().executions, 1);
}

} // namespace
} // namespace kerf
