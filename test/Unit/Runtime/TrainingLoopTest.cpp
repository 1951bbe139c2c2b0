// What the host feeds a training step: weights, settings and tokens.

#include "FakeTraining.h"
#include "Train/Hyperparameters.h"
#include "Train/Progress.h"
#include "Train/Random.h"
#include "Train/Resume.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Flags.h"

#include <cmath>
#include <set>

namespace kerf::rt {
namespace {

using testing::Each;

class TrainingLoopTest : public FakeTraining {
protected:
  /// The sequences of a run in their order, each with its last label.
  std::vector<std::string> sequencesOf(int64_t steps) {
    std::vector<std::string> all(3 * steps);
    request.train.save =
        pathOf("saved" + std::to_string(++runs)); // No step is added to a first save.
    const int64_t rows = 3 / program.numRanks();
    afterStep = [&](FakeDevice &device) {
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t *ids = device.at<int64_t>("ids") + 4 * row;
        const int64_t *labels = device.at<int64_t>("labels") + 4 * row;
        EXPECT_TRUE(std::equal(ids + 1, ids + 4, labels));
        all[3 * (device.steps - 1) + device.rank * rows + row] =
            std::string(ids, ids + 4) + char(labels[3]);
      }
    };
    EXPECT_EQ(errorOf(train(steps)), "");
    std::erase(all, "");
    return all;
  }

  int runs = 0;
};

TEST_F(TrainingLoopTest, ReportsEachStepAndTheFirstGradients) {
  useMesh(2, 3);
  request.train.saveGrads = pathOf("grads");
  Result<Measured> measured = train(3);
  ASSERT_EQ(errorOf(measured), "");
  EXPECT_THAT(measured->losses, ElementsAre(1, 2, 3));
  EXPECT_THAT(measured->gradNorms, ElementsAre(0.5, 0.5, 0.5));
  EXPECT_EQ(measured->bytesSentPerRank, 8);
  EXPECT_THAT(valuesIn("grads", "gain"), ElementsAre(1, 1, 1, 1, 1));
  std::vector<float> expected = saved("fused");
  std::ranges::for_each(expected, [](float &value) { value -= 3; });
  EXPECT_THAT(valuesIn("grads", "fused"), testing::Pointwise(testing::FloatNear(1e-6), expected));
}

TEST_F(TrainingLoopTest, InitialWeightsDependOnTheSeedAndNotOnTheMesh) {
  ASSERT_EQ(errorOf(train(1)), "");
  const std::vector<float> first = saved("fused");
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 35);
  EXPECT_THAT(first, Each(testing::FloatNear(1, 5 * 0.02)));
  useMesh(3, 2);
  ASSERT_EQ(errorOf(train(1)), "");
  EXPECT_EQ(saved("fused"), first);
  request.train.seed = 1;
  ASSERT_EQ(errorOf(train(1)), "");
  EXPECT_NE(saved("fused"), first);
}

TEST_F(TrainingLoopTest, SettingsFollowTheStepAcrossAResume) {
  request.train.optimizer = {.learningRate = 0.1, .beta1 = 0.5, .beta2 = 0.75, .weightDecay = 2};
  std::vector<int64_t> keys;
  afterStep = [&](FakeDevice &device) {
    keys.push_back(*device.at<int64_t>("random_key"));
    EXPECT_EQ(*device.at<float>("clip_norm"), INFINITY);
    EXPECT_FLOAT_EQ(*device.at<float>("1 - lr * (weight_decay or 0.01)"), 0.8);
    const bool isFirst = keys.size() % 2 == 1;
    EXPECT_FLOAT_EQ(*device.at<float>("lr / (1 - beta1 ^ step)"), isFirst ? 0.2 : 0.1 / 0.75);
    EXPECT_FLOAT_EQ(*device.at<float>("1 / (1 - beta2 ^ step) ^ 0.5"),
                    isFirst ? 2 : 4 / std::sqrt(7));
  };
  request.train.seed = 7;
  ASSERT_EQ(errorOf(train(2)), "");
  request.train.save = pathOf("half");
  ASSERT_EQ(errorOf(train(1)), "");
  request.train.resume = std::exchange(request.train.save, "");
  request.train.seed = -1;
  ASSERT_EQ(errorOf(train(2)), "");
  EXPECT_THAT(keys, ElementsAre(testing::Ne(keys[1]), testing::_, keys[0], keys[1]));
}

TEST_F(TrainingLoopTest, EachPassShufflesEverySequenceAnew) {
  const std::vector<std::string> all = sequencesOf(7);
  const std::vector first(all.begin(), all.begin() + 10), second(all.begin() + 10, all.end() - 1);
  EXPECT_THAT(first, testing::UnorderedElementsAre("abcde", "efghi", "ijklm", "mnopq", "qrstu",
                                                   "uvwxy", "yzABC", "CDEFG", "GHIJK", "KLMNO"));
  EXPECT_THAT(second, testing::UnorderedElementsAreArray(first));
  EXPECT_NE(first, second);
  request.train.seed = 1;
  EXPECT_NE(sequencesOf(7), all);
}

TEST_F(TrainingLoopTest, TheOrderSurvivesAResumeOnAnotherMesh) {
  request.train.seed = 5;
  const std::vector<std::string> straight = sequencesOf(7);
  std::vector<std::string> joined = sequencesOf(2);
  useMesh(3, 1);
  request.train.resume = request.train.save;
  request.train.seed = -1;
  std::ranges::copy(sequencesOf(7), std::back_inserter(joined));
  EXPECT_EQ(joined, straight);
}

TEST_F(TrainingLoopTest, TokensAreUnsigned) {
  int64_t seen = 0;
  afterStep = [&](FakeDevice &device) { seen = *device.at<int64_t>("ids"); };
  request.train.data = put("high", std::string(20, '\xff'));
  for (auto [type, token] : {std::pair(TokenDType::UInt8, 0xffL),
                             {TokenDType::UInt16, 0xffffL},
                             {TokenDType::UInt32, 0xffffffffL}}) {
    request.train.tokenType = type;
    ASSERT_EQ(errorOf(train(1)), "");
    EXPECT_EQ(seen, token);
  }
}

TEST_F(TrainingLoopTest, RefusesTokensThatDoNotSuit) {
  request.train.tokenType = TokenDType::UInt16;
  EXPECT_THAT(errorOf(train(1)), HasSubstr("43 bytes, which is not a whole number of uint16"));
  request.train.data = put("short", "12345678");
  EXPECT_THAT(errorOf(train(1)), HasSubstr("has 4 tokens, but one sequence and its labels take 5"));
  std::ranges::find(program.bindings, "ids", &Binding::name)->dtype = DType::F32;
  EXPECT_THAT(errorOf(train(1)), HasSubstr("cannot give the model's input 'ids' (3x4 F32)"));
}

TEST_F(TrainingLoopTest, NeverWritesMetricsOverItsData) {
  request.train.metrics = request.train.data;
  EXPECT_THAT(errorOf(train(1)), HasSubstr("the run would write over"));
  EXPECT_EQ(contentsOf("tokens").size(), 43);
}

TEST_F(TrainingLoopTest, NamesAGradientThatIsNotFiniteOnOneRank) {
  useMesh(3, 1);
  auto gradient = std::ranges::find_if(program.bindings, [](const Binding &binding) {
    return binding.role == Role::Gradient && binding.name == "gain";
  });
  // The last rank holds one element of the five, and then padding.
  for (auto [element, message] :
       {std::pair(0, "the gradient of 'gain' is not finite\nnote: the loss is finite"),
        {1, "the sum of their squares overflows"}}) {
    afterStep = [&](FakeDevice &device) {
      const float bad = NAN;
      *device.at<float>("grad_norm") = INFINITY;
      if (device.rank == 2)
        EXPECT_EQ(errorOf(device.upload(gradient->offset + 4L * element, &bad, sizeof bad)), "");
    };
    EXPECT_THAT(errorOf(train(1)), HasSubstr(message));
  }
}

TEST(ScheduleTest, WarmsUpAndThenFollowsACosine) {
  TrainRequest request{.steps = 6, .optimizer = {.learningRate = 3, .warmupSteps = 2}};
  EXPECT_EQ(learningRateAt(request, 1), 1.5);
  EXPECT_EQ(learningRateAt(request, 6), 3);
  request.optimizer.schedule = LrSchedule::Cosine;
  request.optimizer.minLearningRate = 1;
  EXPECT_EQ(learningRateAt(request, 3), 3);
  EXPECT_DOUBLE_EQ(learningRateAt(request, 5), 2);
  request.optimizer.decaySteps = 4;
  EXPECT_DOUBLE_EQ(learningRateAt(request, 4), 2);
  EXPECT_EQ(learningRateAt(request, 5), 1);
}

TEST(ScheduleTest, FallsLinearlyAtOnceOrAtTheEnd) {
  TrainRequest request{.steps = 20, .optimizer = {.learningRate = 4, .warmupSteps = 4}};
  request.optimizer.schedule = LrSchedule::Linear;
  EXPECT_EQ(learningRateAt(request, 5), 4);
  EXPECT_EQ(learningRateAt(request, 17), 1);
  request.optimizer.schedule = LrSchedule::WarmupStableDecay;
  EXPECT_EQ(learningRateAt(request, 19), 4);
  EXPECT_EQ(learningRateAt(request, 20), 2);
  request.optimizer.cooldownSteps = 4;
  EXPECT_EQ(learningRateAt(request, 10), 4);
  EXPECT_EQ(learningRateAt(request, 20), 1);
}

TEST(RandomTest, NormalsHaveTheRightMoments) {
  constexpr int count = 100'000;
  double moments[5] = {};
  std::vector<float> values(count);
  randomNormals(randomKey(0, "w"), 0, 1, values);
  for (float value : values)
    for (int power : {1, 2, 4})
      moments[power] += std::pow(value, power) / count;
  EXPECT_NEAR(moments[1], 0, 0.02);
  EXPECT_NEAR(moments[2], 1, 0.02);
  EXPECT_NEAR(moments[4], 3, 0.15);
}

TEST(RandomTest, NormalsFollowBoxAndMullerHoweverTheyAreDrawn) {
  std::vector<float> values(1000);
  randomNormals(5, 7, 3, values);
  for (size_t i = 0; i < values.size(); ++i) {
    float alone = 0;
    randomNormals(5, 7 + 3 * i, 1, {&alone, 1});
    ASSERT_EQ(alone, values[i]);
    const uint64_t bits = randomBits(5, 7 + 3 * i);
    const double radius = std::sqrt(-2 * std::log(((bits >> 32) + 1) * 0x1p-32));
    ASSERT_NEAR(alone, radius * std::cos(2 * M_PI * 0x1p-32 * static_cast<uint32_t>(bits)), 5e-6);
  }
}

TEST(RandomTest, AShuffleOfAnySizeIsAPermutation) {
  for (int64_t count = 1; count < 70; ++count) {
    std::set<int64_t> seen;
    for (int64_t i = 0; i < count; ++i)
      seen.insert(shuffled(count, i, count));
    EXPECT_EQ(std::ssize(seen), count);
    EXPECT_EQ(*seen.rbegin(), count - 1);
  }
}

TEST(RunOptionsTest, WhatIsFormattedParsesToTheSameBits) {
  EXPECT_THAT(formatRunOptions({}), testing::IsEmpty());
  RunRequest request, parsed;
  request.train = {
      .data = "a=b", .seed = 0, .optimizer = {.learningRate = 0.1 + 0.2, .beta2 = 0.5}};
  const std::vector<std::string> words = formatRunOptions(request);
  EXPECT_THAT(words,
              ElementsAre("--seed=0", "--data=a=b", "--lr=0.30000000000000004", "--betas=0.9,0.5"));
  const Result<Flags> flags = Flags::parse(words, {.options = optionRows(parsed)});
  ASSERT_EQ(errorOf(flags), "");
  EXPECT_EQ(errorOf(flags->apply()), "");
  EXPECT_EQ(formatRunOptions(parsed), words);
}

TEST(RunOptionsTest, AnOptionThatIsNewerThanTheCheckpointWasAtItsDefault) {
  TrainRequest request;
  Manifest saved;
  saved.options = optionsOf(request, {});
  saved.options.erase("--eps");
  saved.options.erase("--lr");
  request.optimizer.eps = 0.5;
  std::vector<std::string> notes;
  ASSERT_EQ(errorOf(restoreOptions(saved, {}, request, notes)), "");
  EXPECT_THAT(notes, ElementsAre("--eps was 1e-08 and is now 0.5."));
}

TEST(ProgressTest, DurationsHaveTwoUnitsAtMost) {
  EXPECT_EQ(formatDuration(42.4), "42s");
  EXPECT_EQ(formatDuration(185), "3m05s");
  EXPECT_EQ(formatDuration(7650), "2h07m");
}

} // namespace
} // namespace kerf::rt
