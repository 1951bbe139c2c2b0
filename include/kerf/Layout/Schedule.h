// A pipeline's schedule: for each rank of `pp`, the order in which it works. This is 1F1B with two
// stages and three microbatches, where "1B0" is stage 1's backward pass of microbatch 0:
//
//   rank 0   0F0 0F1 0B0 0F2 0B1 0B2
//   rank 1   1F0 1B0 1F1 1B1 1F2 1B2
//
// The table is all that a schedule is. It says which rank has which stage, and what is sent when
// follows from it.

#ifndef KERF_LAYOUT_SCHEDULE_H
#define KERF_LAYOUT_SCHEDULE_H

#include "kerf/Support/Result.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace kerf {

enum class Phase : char {
  Forward = 'F',
  Backward = 'B',
  Inputs = 'I',  ///< The part of the backward pass that the stage before is waiting for,
  Weights = 'W', ///< and the rest.
};

/// One phase of one stage. It is compiled once, and runs for each microbatch.
struct Task {
  int64_t stage;
  Phase phase;

  static std::optional<Task> parse(llvm::StringRef text);
  /// "1B"
  std::string str() const;
  auto operator<=>(const Task &) const = default;
};

struct Action {
  Task task;
  int64_t microbatch;

  static std::optional<Action> parse(llvm::StringRef text);
  /// "1B0"
  std::string str() const;
  auto operator<=>(const Action &) const = default;
};

struct TimedAction {
  Action action;
  int64_t rank;
  double start, end;
};

/// A step in which each action starts as soon as it can.
struct Timeline {
  /// By their ends. Each comes after all that it waits for.
  std::vector<TimedAction> actions;
  double length = 0;
  double bubbleFraction = 0; ///< The idle share of the ranks' time.
};

/// Every Schedule is complete, and ends without a deadlock.
class Schedule {
public:
  using Row = std::vector<Action>;
  static constexpr int64_t maxMicrobatches = 4096, maxStages = 1024, maxForwardActions = 1 << 18;

  /// "gpipe", "1f1b", "interleaved" and "zero-bubble".
  static llvm::ArrayRef<std::string> names();
  /// One of `names`. Rank r has the stages r, r + `ranks`, and so on.
  static Result<Schedule> named(llvm::StringRef name, int64_t ranks, int64_t stagesPerRank,
                                int64_t microbatches);
  /// Takes a line of actions for each rank. If any is I or W, each B stands for both.
  static Result<Schedule> parse(llvm::ArrayRef<std::string> lines);
  /// Whether what a user gave is the path of a file, and not a name.
  static bool isFile(llvm::StringRef given) { return given.ends_with_insensitive(".json"); }
  /// Reads {"version": 1, "table": ["0F0 0B0", "1F0 1B0"]}.
  static Result<Schedule> read(const std::string &path);

  llvm::ArrayRef<Row> rows() const { return table; }
  std::vector<std::string> lines() const;
  int64_t numRanks() const { return std::ssize(table); }
  int64_t numStages() const { return std::ssize(ranks); }
  int64_t numMicrobatches() const { return microbatches; }
  int64_t rankOf(int64_t stage) const { return ranks[stage]; }
  std::vector<int64_t> stagesOf(int64_t rank) const;
  /// What follows a stage's forward pass: nothing, B, or I and W.
  llvm::ArrayRef<Phase> backwardPhases() const { return backward; }

  Schedule withoutBackward() const;
  Schedule withOneMicrobatch() const;

  /// A message from one rank to another takes `latency`.
  Timeline simulate(llvm::function_ref<double(Task)> cost, double latency = 0) const;

private:
  static Result<Schedule> of(std::vector<Row> rows);
  Status placeStages();
  Status checkIsComplete() const;
  Result<Timeline> play(llvm::function_ref<double(Task)> cost, double latency = 0) const;

  std::vector<Row> table;
  std::vector<int64_t> ranks; ///< Of each stage.
  int64_t microbatches = 0;
  std::vector<Phase> backward;
};

} // namespace kerf

#endif // KERF_LAYOUT_SCHEDULE_H
