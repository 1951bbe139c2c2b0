// Drives the executable of a program in which each of two ranks writes its number.

#include "Emulator/Prelude.h"

#include "CUDA/Kernels/Kernel.cuh"
#include "CUDA/Launch/Launcher.h"
#include "EmulatedTest.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Formats/TensorFile.h"

#include <filesystem>
#include <pthread.h>

namespace kerf::cuda {
namespace {

using testing::HasSubstr;

__global__ void number(const int64_t *rank, int64_t *out) { store(out, load(rank) + 10); }

__global__ void faultOnRankOne(const int64_t *rank, int64_t *out) {
  store(out + load(rank) * 1000, int64_t(0));
}

class CommandLineTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    program.mesh = {{"dp", 2}};
    program.arenaBytes = 512;
    program.rankOffset = 0;
    program.bindings = {
        {rt::Role::Output, "y", {}, rt::DType::I64, {2}, {0}, {{2, 0, 1, {{1, 2}}}}, 256}};
    program.kernels = {"number"};
    program.step = {{rt::Launch{0, {0, 256}}}};
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  /// The exit status, a space, and what went to stderr.
  std::string run(std::vector<std::string> words) {
    const std::string description = rt::serialize(program);
    words.insert(words.begin(), "program");
    std::vector<char *> argv(words.size());
    std::ranges::transform(words, argv.begin(), [](std::string &word) { return word.data(); });
    testing::internal::CaptureStderr();
    const int status =
        runCommandLine({abiVersion, description.c_str(), 1, &kernel}, argv.size(), argv.data());
    return std::to_string(status) + " " + testing::internal::GetCapturedStderr();
  }

  std::string outputs() const { return folder + "/out.safetensors"; }

  std::string folder = testing::TempDir() + "kerf-XXXXXX";
  rt::Program program;
  KerfKernel kernel = {"number", 2, launch<number, 1, 1>};
  uint32_t abiVersion = KERF_PROGRAM_ABI_VERSION;
};

TEST_F(CommandLineTest, WritesTheOutputsAndTheReport) {
  ASSERT_EQ(run({"--outputs", outputs(), "--repeat=3", "--report", folder + "/report"}), "0 ");
  const auto file = rt::TensorFile::open(outputs());
  ASSERT_TRUE(file.ok());
  int64_t values[2];
  memcpy(values, file->tensors.at("y").data, sizeof values);
  EXPECT_THAT(values, testing::ElementsAre(10, 11));

  const auto report = MappedFile::open(folder + "/report");
  ASSERT_TRUE(report.ok());
  EXPECT_THAT(
      std::string((*report)->bytes()),
      testing::ContainsRegex(R"("peak_bytes_per_rank":512,"step_seconds":.[^,]+,[^,]+,[^,]+$)"));
}

TEST_F(CommandLineTest, OneFailedRankLeavesNoOutput) {
  kernel.launch = launch<faultOnRankOne, 1, 1>;
  EXPECT_THAT(run({"--outputs", outputs(), "--report", folder + "/report"}),
              testing::MatchesRegex("1 error: .* reaches outside device memory\n"));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(CommandLineTest, ALoneRankRunsInThisProcess) {
  static int forks = 0, launches = 0;
  ASSERT_EQ(pthread_atfork([] { ++forks; }, nullptr, nullptr), 0);
  kernel.launch = [](void **arguments, void *on) {
    ++launches;
    return launch<number, 1, 1>(arguments, on);
  };
  program.mesh = {};
  program.bindings = {rt::wholeOutput("y", rt::DType::I64, {1})};
  program.bindings[0].offset = 256;
  ASSERT_EQ(run({"--outputs", outputs()}), "0 ");
  EXPECT_EQ(forks, 0);
  EXPECT_EQ(launches, 1);
  EXPECT_TRUE(rt::TensorFile::open(outputs()).ok());

  kernel.launch = [](void **, void *) -> int { throw std::bad_alloc(); };
  EXPECT_EQ(run({"--outputs", outputs()}), "1 error: rank 0 ran out of host memory\n");
}

TEST_F(CommandLineTest, SaysOnceThatAnOldDriverRunsOneCollectiveAtATime) {
  program.mesh = {{"dp", 2}, {"tp", 2}};
  program.arenaBytes = 1024;
  auto sumOver = [&](rt::RankAxis axis, int64_t id) {
    program.step.push_back({rt::Collective{{}, {}, rt::DType::I64, {axis}, {}, 1, 256, 512, id}});
    program.step.push_back({rt::Wait{id}});
  };
  auto said = [&](int driver, const char *steps) {
    const int usual = std::exchange(emulator::driverVersion(), driver);
    EXPECT_TRUE(emulator::installGpus(4).ok());
    const std::string text = run({"--outputs", outputs(), "--repeat", steps});
    emulator::driverVersion() = usual;
    return text;
  };
  unsetenv("NCCL_LAUNCH_ORDER_IMPLICIT");
  sumOver({1, 2}, 0);
  EXPECT_EQ(said(12080, "3"), "0 ");
  sumOver({2, 2}, 1);
  EXPECT_THAT(said(12080, "3"),
              testing::MatchesRegex("0 warning: the driver is for CUDA 12.8, so NCCL runs the "
                                    "collectives of this program's 2 groups one at a time[^\n]*\n"
                                    "note: install a driver for CUDA 12.9 or later[^\n]*\n"));
  EXPECT_EQ(said(12090, "3"), "0 ");
  EXPECT_EQ(said(12080, "1"), "0 ");
  setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "0", 1);
  EXPECT_EQ(said(12080, "3"), "0 ");
  unsetenv("NCCL_LAUNCH_ORDER_IMPLICIT");
  emulator::nccl().version = NCCL_VERSION(2, 25, 1);
  EXPECT_EQ(said(12080, "3"), "0 ");
}

TEST_F(CommandLineTest, CountsItsGpus) {
  ASSERT_TRUE(emulator::installGpus(1).ok());
  EXPECT_THAT(run({"--outputs", outputs()}),
              HasSubstr("1 error: the program has 2 ranks, but this machine has 1 GPU\n"));
  EXPECT_EQ(run({"--outputs", outputs(), "--share-gpus"}), "0 ");
  ASSERT_TRUE(emulator::installGpus(0).ok());
  EXPECT_THAT(run({"--count-gpus"}), HasSubstr("1 error: there is no usable GPU"));
}

TEST_F(CommandLineTest, SaysWhenTheArenaDoesNotFit) {
  program.arenaBytes = int64_t(1) << 46;
  EXPECT_THAT(run({"--outputs", outputs()}), HasSubstr("1 error: a rank needs 64"));
}

TEST_F(CommandLineTest, RefusesWrongUsage) {
  EXPECT_EQ(run({"--output", "x"}),
            "2 error: this program has no option '--output'\nnote: did you mean '--outputs'?\n");
  const std::string needsValue =
      "2 error: option '--outputs' needs a value\nnote: write --outputs FILE\n";
  EXPECT_EQ(run({"--outputs"}), needsValue);
  EXPECT_EQ(run({"--outputs", "--report"}), needsValue);
  EXPECT_EQ(run({"--outputs", "a", "--outputs=b"}),
            "2 error: option '--outputs' is given twice\nnote: give it once\n");
  EXPECT_THAT(run({"stray"}), HasSubstr("2 error: unexpected argument 'stray'"));
  EXPECT_THAT(run({"--lr", "1"}), HasSubstr("2 error: option '--lr' is for training, but"));
  EXPECT_THAT(run({}), HasSubstr("2 error: option '--outputs' is required"));
  EXPECT_THAT(
      run({"--outputs", outputs(), "--repeat", "2x"}),
      HasSubstr("2 error: option '--repeat' takes a whole number from 1 to 1000000, not '2x'"));
}

TEST_F(CommandLineTest, HelpWinsOverWrongUsage) {
  testing::internal::CaptureStdout();
  const std::string outcome = run({"--output", "-h"});
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("\n  --outputs FILE "));
  EXPECT_EQ(outcome, "0 ");
}

TEST_F(CommandLineTest, RefusesAProgramThatDoesNotFitTheRuntime) {
  kernel.numArguments = 3;
  EXPECT_THAT(run({"--outputs", outputs()}),
              HasSubstr("1 error: kernel 'number' is launched with"));
  ++abiVersion;
  EXPECT_THAT(run({"--outputs", outputs()}), HasSubstr("1 error: the program has ABI version"));
}

} // namespace
} // namespace kerf::cuda
