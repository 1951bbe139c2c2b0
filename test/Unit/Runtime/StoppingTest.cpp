// Runs that end early: by a signal, or because a file changes under them.

#include "FakeTraining.h"
#include "kerf/Support/ReadFiles.h"

#include <csignal>
#include <fstream>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;

class StoppingTest : public FakeTraining {
protected:
  /// Has the last of three ranks do something within step 2.
  void inSecondStep(std::function<void()> act) {
    useMesh(3, 1);
    afterStep = [act = std::move(act)](FakeDevice &device) {
      if (device.rank == 2 && device.steps == 2)
        act();
    };
  }
  /// Writes in place, and dates the file so that no clock is too coarse to show it.
  void rewriteTokens(const std::string &tokens) {
    std::ofstream(request.train.data, std::ios::in) << tokens;
    fs::last_write_time(request.train.data,
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
};

TEST_F(StoppingTest, ASignalSavesTheStepThatItCameIn) {
  inSecondStep([] { raise(SIGTERM); });
  for (int64_t every : {0, 1, 2}) {
    request.train.saveEvery = every;
    EXPECT_THAT(errorOf(train(9)),
                AllOf(HasSubstr("stopped by SIGTERM after step 2"), HasSubstr("holds step 2")));
    EXPECT_THAT(saved("gain"), Each(3));
  }
}

TEST_F(StoppingTest, ASignalInTheLastStepStopsNothing) {
  inSecondStep([] { raise(SIGUSR1); });
  EXPECT_EQ(errorOf(train(2)), "");
  EXPECT_THAT(saved("gain"), Each(3));
}

TEST_F(StoppingTest, TokensThatShrinkEndTheRun) {
  inSecondStep([&] { fs::resize_file(request.train.data, 42); });
  EXPECT_THAT(errorOf(train(9)), AllOf(HasSubstr("tokens' shrank"), HasSubstr("holds step 2")));
  EXPECT_THAT(saved("gain"), Each(3));
  request.train.save.clear();
  inSecondStep([&] { fs::resize_file(request.train.data, 0); });
  EXPECT_THAT(errorOf(train(9)), HasSubstr("tokens' shrank"));
}

TEST_F(StoppingTest, TokensMayBeWrittenAgainButNotChanged) {
  inSecondStep([&] { rewriteTokens("abc"); });
  EXPECT_EQ(errorOf(train(3)), "");
  inSecondStep([&] { rewriteTokens("xyz"); });
  EXPECT_THAT(errorOf(train(3)), HasSubstr("tokens' was given other tokens"));
}

TEST_F(StoppingTest, MetricsOutliveARunThatTakesNoStep) {
  request.train.metrics = put("metrics", "old\ncut");
  request.train.overwrite = false;
  EXPECT_THAT(errorOf(train(1)), HasSubstr("which is not empty"));
  request.train.overwrite = true;
  beforeDownload = [](FakeDevice &) { _exit(0); };
  EXPECT_EXIT((void)train(1), testing::ExitedWithCode(0), "");
  EXPECT_EQ(contentsOf("metrics"), "old\ncut");

  beforeDownload = nullptr;
  const std::string metrics = std::exchange(request.train.metrics, "");
  ASSERT_EQ(errorOf(train(1)), "");
  request.train.metrics = metrics;
  request.train.resume = request.train.save;
  ASSERT_EQ(errorOf(train(2)), "");
  EXPECT_THAT(contentsOf("metrics"), testing::StartsWith("old\ncut\n{\"step\":2,"));
}

TEST_F(StoppingTest, AMappedFileThatShrinksIsNamed) {
  const std::string path = put("weights", std::string(1 << 17, 'w'));
  const std::shared_ptr<MappedFile> file = *MappedFile::open(path);
  EXPECT_EQ(errorOf(checkMappedFilesAreWhole()), "");
  fs::resize_file(path, 1);
  EXPECT_THAT(errorOf(checkMappedFilesAreWhole()), HasSubstr("weights' shrank"));
  auto readTheEnd = [&] {
    exitIfAMappedFileShrinks();
    _exit(file->bytes().back());
  };
  EXPECT_EXIT(readTheEnd(), testing::ExitedWithCode(1), "error: '.*weights' shrank");
}

} // namespace
} // namespace kerf::rt
