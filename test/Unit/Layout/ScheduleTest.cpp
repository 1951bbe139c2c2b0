#include "kerf/Layout/Schedule.h"

#include <gmock/gmock.h>

#include <set>

namespace kerf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A backward pass takes twice as long as a forward pass, whether or not it is in two parts.
double usualCost(Task task) { return task.phase == Phase::Backward ? 2 : 1; }

double bubbleOf(const char *name, int64_t ranks, int64_t stagesPerRank, int64_t microbatches) {
  return Schedule::named(name, ranks, stagesPerRank, microbatches)
      ->simulate(usualCost)
      .bubbleFraction;
}

/// The most forward passes of which a rank has not ended the backward pass.
int64_t mostInFlight(const Schedule &schedule, int64_t rank) {
  int64_t now = 0, most = 0;
  for (Action action : schedule.rows()[rank]) {
    now += action.task.phase == Phase::Forward;
    now -= action.task.phase == schedule.backwardPhases().back();
    most = std::max(most, now);
  }
  return most;
}

std::string refusal(const std::vector<std::string> &lines) {
  const Result<Schedule> schedule = Schedule::parse(lines);
  return schedule.ok() ? "" : schedule.error().message;
}

TEST(ScheduleTest, NamedTables) {
  EXPECT_THAT(Schedule::named("gpipe", 2, 1, 2)->lines(),
              ElementsAre("0F0 0F1 0B0 0B1", "1F0 1F1 1B0 1B1"));
  EXPECT_THAT(Schedule::named("1f1b", 2, 1, 3)->lines(),
              ElementsAre("0F0 0F1 0B0 0F2 0B1 0B2", "1F0 1B0 1F1 1B1 1F2 1B2"));
  EXPECT_THAT(Schedule::named("interleaved", 2, 2, 2)->lines(),
              ElementsAre("0F0 0F1 2F0 2F1 2B0 2B1 0B0 0B1", "1F0 1F1 3F0 3B0 3F1 3B1 1B0 1B1"));
  EXPECT_THAT(Schedule::named("zero-bubble", 2, 1, 2)->lines(),
              ElementsAre("0F0 0F1 0I0 0W0 0I1 0W1", "1F0 1I0 1F1 1I1 1W0 1W1"));
}

TEST(ScheduleTest, EveryNumberOfMicrobatchesIsCompleteAndEnds) {
  for (const std::string &name : Schedule::names())
    for (int64_t ranks = 1; ranks <= 8; ++ranks)
      for (int64_t stagesPerRank = 1; stagesPerRank <= (name == "1f1b" ? 1 : 4); ++stagesPerRank)
        for (int64_t microbatches = 1; microbatches <= 3 * ranks + 2; ++microbatches) {
          const Result<Schedule> schedule =
              Schedule::named(name, ranks, stagesPerRank, microbatches);
          ASSERT_TRUE(schedule.ok()) << name << " " << ranks << " " << stagesPerRank << " "
                                     << microbatches << ": " << schedule.error().message;
          EXPECT_EQ(schedule->numStages(), ranks * stagesPerRank);
          EXPECT_EQ(schedule->numMicrobatches(), microbatches);
          EXPECT_EQ(Schedule::parse(schedule->lines())->lines(), schedule->lines());
        }
}

TEST(ScheduleTest, BubblesAreThoseOfTheory) {
  EXPECT_DOUBLE_EQ(bubbleOf("gpipe", 4, 1, 16), 1 - 16.0 / 19);
  EXPECT_DOUBLE_EQ(bubbleOf("1f1b", 4, 1, 16), 1 - 16.0 / 19);
  EXPECT_DOUBLE_EQ(bubbleOf("interleaved", 4, 2, 16), 1 - 32.0 / 35);
  EXPECT_DOUBLE_EQ(bubbleOf("zero-bubble", 4, 1, 16), 1 - 48.0 / 51);
  for (int64_t microbatches : {5, 7, 13})
    EXPECT_LT(bubbleOf("interleaved", 4, 2, microbatches), bubbleOf("1f1b", 4, 1, microbatches));
}

TEST(ScheduleTest, OnlyMessagesBetweenRanksTakeTheLatency) {
  // Two hops out and two back. The last stage turns round without one.
  const Schedule schedule = *Schedule::named("1f1b", 3, 1, 1);
  EXPECT_EQ(schedule.simulate([](Task) { return 1.0; }, 10).length, 6 + 4 * 10);
}

TEST(ScheduleTest, OnlyGPipeHoldsEveryMicrobatch) {
  for (int64_t rank = 0; rank < 4; ++rank) {
    EXPECT_EQ(mostInFlight(*Schedule::named("gpipe", 4, 1, 16), rank), 16);
    EXPECT_EQ(mostInFlight(*Schedule::named("1f1b", 4, 1, 16), rank), 4 - rank);
    EXPECT_EQ(mostInFlight(*Schedule::named("zero-bubble", 4, 1, 16), rank), 4);
  }
}

TEST(ScheduleTest, ATimelineListsAnActionAfterWhatItWaitsFor) {
  const Timeline timeline = Schedule::named("1f1b", 3, 1, 2)->simulate([](Task) { return 0.0; });
  std::set<Action> seen;
  for (const TimedAction &timed : timeline.actions) {
    const auto [stage, phase] = timed.action.task;
    const int64_t before = stage + (phase == Phase::Forward ? -1 : 1);
    EXPECT_TRUE(before < 0 || before > 2 ||
                seen.contains({{before, phase}, timed.action.microbatch}));
    seen.insert(timed.action);
  }
  EXPECT_EQ(seen.size(), 12);
}

TEST(ScheduleTest, ATableSaysWhereItsStagesAre) {
  const Result<Schedule> v = Schedule::parse({"0F0, 3F0, 3B0, 0B0", "1F0 2F0 2I0 1B0 2W0"});
  ASSERT_TRUE(v.ok());
  EXPECT_THAT(v->stagesOf(0), ElementsAre(0, 3));
  EXPECT_THAT(v->lines(), ElementsAre("0F0 3F0 3I0 3W0 0I0 0W0", "1F0 2F0 2I0 1I0 1W0 2W0"));
  EXPECT_THAT(v->withoutBackward().lines(), ElementsAre("0F0 3F0", "1F0 2F0"));
}

TEST(ScheduleTest, ADeadlockIsShownAsItsCycle) {
  EXPECT_EQ(refusal({"0F0 0B0 0F1 0B1", "1F0 1F1 1B0 1B1"}),
            "the schedule deadlocks: rank 0 waits at 0B0 for 1B0, which rank 1 runs only after "
            "1F1; rank 1 waits at 1F1 for 0F1, which rank 0 runs only after 0B0");
  EXPECT_EQ(
      refusal({"0F0 0B0", "1B0 1F0"}),
      "the schedule deadlocks: rank 1 waits at 1B0 for 1F0, which rank 1 runs only after 1B0");
}

TEST(ScheduleTest, AWrongTableIsRefused) {
  EXPECT_THAT(refusal({}), HasSubstr("no rows"));
  EXPECT_THAT(refusal({"0F0", ""}), HasSubstr("gives rank 1 nothing to do"));
  EXPECT_THAT(refusal({"0F0", "2F0"}), HasSubstr("lacks '1F0'"));
  EXPECT_THAT(refusal({"0F0 0B0", "1F0"}), HasSubstr("lacks '1B0'"));
  EXPECT_THAT(refusal({"0F0 0I0", "1F0 1B0"}), HasSubstr("lacks '0W0'"));
  EXPECT_THAT(refusal({"0F0 0F0", "1F0"}), HasSubstr("has '0F0' twice"));
  EXPECT_THAT(refusal({"0F0 1F1", "1F0 0F1"}), HasSubstr("puts stage 1 on rank 0 and on rank 1"));
  EXPECT_THAT(refusal({"0F0", "1F999999"}), HasSubstr("out of range"));
  for (const char *cell : {"F0", "0F", "0X0", "-1F0", "0F0x", "99999999999F0"})
    EXPECT_THAT(refusal({cell}), HasSubstr("is not an action")) << cell;
}

} // namespace
} // namespace kerf
