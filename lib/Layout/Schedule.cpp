// What makes a table a schedule, and how long its step takes.

#include "kerf/Layout/Schedule.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <map>
#include <set>

namespace kerf {

static std::string rankName(int64_t rank) { return "rank " + std::to_string(rank); }

namespace {

/// A value for each action. A search plays schedules of a million actions, for which a map is slow.
template <typename Value>
class ActionTable {
public:
  explicit ActionTable(const Schedule &schedule)
      : microbatches(schedule.numMicrobatches()), values(schedule.numStages() * microbatches * 3) {}

  std::optional<Value> &operator[](Action action) {
    // No schedule has both B and I.
    const auto [stage, phase] = action.task;
    const int64_t slot = phase == Phase::Forward ? 0 : phase == Phase::Weights ? 2 : 1;
    return values[(stage * 3 + slot) * microbatches + action.microbatch];
  }

private:
  int64_t microbatches;
  std::vector<std::optional<Value>> values;
};

} // namespace

Result<Schedule> Schedule::of(std::vector<Row> rows) {
  Schedule schedule;
  std::set<Phase> phases;
  for (const Row &row : rows)
    for (Action action : row) {
      phases.insert(action.task.phase);
      schedule.microbatches = std::max(schedule.microbatches, action.microbatch + 1);
    }
  const bool isSplit = phases.contains(Phase::Inputs) || phases.contains(Phase::Weights);
  if (isSplit)
    schedule.backward = {Phase::Inputs, Phase::Weights};
  else if (phases.contains(Phase::Backward))
    schedule.backward = {Phase::Backward};
  schedule.table = std::move(rows);
  for (Row &own : schedule.table) {
    for (Action action : std::exchange(own, {}))
      if (action.task.phase == Phase::Backward)
        for (Phase phase : schedule.backward)
          own.push_back({{action.task.stage, phase}, action.microbatch});
      else
        own.push_back(action);
  }
  KERF_TRY(schedule.placeStages());
  if (schedule.numStages() * schedule.microbatches > maxForwardActions)
    return Error{"the schedule's stages times its microbatches are more than " +
                     std::to_string(maxForwardActions),
                 "use fewer of either"};
  KERF_TRY(schedule.checkIsComplete());
  if (Result<Timeline> played = schedule.play([](Task) { return 1.0; }); !played.ok())
    return played.error();
  return schedule;
}

Status Schedule::placeStages() {
  if (table.empty())
    return Error{"the schedule has no rows", "give one for each rank of 'pp'"};
  for (auto [rank, row] : llvm::enumerate(table)) {
    if (row.empty())
      return Error{"the schedule gives " + rankName(rank) + " nothing to do",
                   "give it a stage, or make 'pp' smaller"};
    for (Action action : row) {
      const int64_t stage = action.task.stage;
      if (stage >= maxStages || action.microbatch >= maxMicrobatches)
        return Error{"the schedule's " + quote(action.str()) + " is out of range",
                     "a pipeline has at most " + std::to_string(maxStages) + " stages and " +
                         std::to_string(maxMicrobatches) + " microbatches"};
      ranks.resize(std::max(numStages(), stage + 1), -1);
      if (ranks[stage] >= 0 && ranks[stage] != rank)
        return Error{"the schedule puts stage " + std::to_string(stage) + " on " +
                         rankName(ranks[stage]) + " and on " + rankName(rank),
                     "keep all of a stage's actions in one row"};
      ranks[stage] = rank;
    }
  }
  return {};
}

Status Schedule::checkIsComplete() const {
  const std::string remedy = "each stage needs F for each microbatch, and in training I and W, or "
                             "a B, which stands for both; stages and microbatches count from 0";
  ActionTable<bool> seen(*this);
  for (const Row &row : table)
    for (Action action : row)
      if (std::exchange(seen[action], true))
        return Error{"the schedule has " + quote(action.str()) + " twice", remedy};
  std::vector<Phase> phases{Phase::Forward};
  llvm::append_range(phases, backward);
  for (int64_t stage = 0; stage < numStages(); ++stage)
    for (int64_t microbatch = 0; microbatch < microbatches; ++microbatch)
      for (Phase phase : phases)
        if (Action action{{stage, phase}, microbatch}; !seen[action])
          return Error{"the schedule lacks " + quote(action.str()), remedy};
  return {};
}

/// The one action that `action` must follow. All else that it reads is earlier still.
static std::optional<Action> predecessorOf(Action action, int64_t stages) {
  auto [stage, phase] = action.task;
  if (phase == Phase::Forward && stage == 0)
    return std::nullopt;
  action.task = phase == Phase::Forward   ? Task{stage - 1, phase}
                : phase == Phase::Weights ? Task{stage, Phase::Inputs}
                : stage + 1 == stages     ? Task{stage, Phase::Forward}
                                          : Task{stage + 1, phase};
  return action;
}

/// `next` is how far each rank has come. At least one has not finished.
static Error describeDeadlock(const Schedule &schedule, llvm::ArrayRef<size_t> next) {
  auto stuckAt = [&](int64_t rank) { return schedule.rows()[rank][next[rank]]; };
  auto awaited = [&](int64_t rank) { return *predecessorOf(stuckAt(rank), schedule.numStages()); };
  auto blockerOf = [&](int64_t rank) { return schedule.rankOf(awaited(rank).task.stage); };
  int64_t first = 0;
  while (next[first] == schedule.rows()[first].size())
    ++first;
  for (std::set<int64_t> seen; seen.insert(first).second;)
    first = blockerOf(first);

  std::string cycle;
  for (int64_t rank = first; cycle.empty() || rank != first; rank = blockerOf(rank))
    cycle += (cycle.empty() ? "" : "; ") + rankName(rank) + " waits at " + stuckAt(rank).str() +
             " for " + awaited(rank).str() + ", which " + rankName(blockerOf(rank)) +
             " runs only after " + stuckAt(blockerOf(rank)).str();
  return {"the schedule deadlocks: " + cycle,
          "move one of the actions that are waited for ahead of the action that holds it up"};
}

Result<Timeline> Schedule::play(llvm::function_ref<double(Task)> cost, double latency) const {
  Timeline timeline;
  std::vector<TimedAction> played;
  std::vector<std::pair<double, size_t>> byEnd; // Equal ends keep their order.
  ActionTable<double> ends(*this);
  std::map<Action, std::vector<int64_t>> waiting;
  std::vector<size_t> next(table.size());
  std::vector<double> clocks(table.size());
  std::vector<int64_t> ready(llvm::seq(numRanks()).begin(), llvm::seq(numRanks()).end());
  double busy = 0;
  while (!ready.empty()) {
    const int64_t rank = ready.back();
    ready.pop_back();
    for (; next[rank] < table[rank].size(); ++next[rank]) {
      const Action action = table[rank][next[rank]];
      const std::optional<Action> before = predecessorOf(action, numStages());
      if (before && !ends[*before]) {
        waiting[*before].push_back(rank);
        break;
      }
      const bool isSent = before && rankOf(before->task.stage) != rank;
      const double start = std::max(clocks[rank], before ? *ends[*before] + isSent * latency : 0);
      ends[action] = clocks[rank] = start + cost(action.task);
      busy += clocks[rank] - start;
      byEnd.emplace_back(clocks[rank], played.size());
      played.push_back({action, rank, start, clocks[rank]});
      if (auto woken = waiting.extract(action))
        llvm::append_range(ready, woken.mapped());
    }
  }
  if (!waiting.empty())
    return describeDeadlock(*this, next);
  std::ranges::sort(byEnd);
  timeline.actions.reserve(played.size());
  for (size_t place : llvm::make_second_range(byEnd))
    timeline.actions.push_back(played[place]);
  timeline.length = timeline.actions.back().end;
  if (timeline.length > 0)
    timeline.bubbleFraction = std::max(0.0, 1 - busy / (timeline.length * numRanks()));
  return timeline;
}

Timeline Schedule::simulate(llvm::function_ref<double(Task)> cost, double latency) const {
  return *play(cost, latency);
}

std::vector<int64_t> Schedule::stagesOf(int64_t rank) const {
  std::vector<int64_t> stages;
  for (int64_t stage = 0; stage < numStages(); ++stage)
    if (ranks[stage] == rank)
      stages.push_back(stage);
  return stages;
}

Schedule Schedule::withoutBackward() const {
  Schedule forward = *this;
  forward.backward.clear();
  for (Row &row : forward.table)
    std::erase_if(row, [](Action action) { return action.task.phase != Phase::Forward; });
  return forward;
}

Schedule Schedule::withOneMicrobatch() const {
  Schedule single = *this;
  single.microbatches = 1;
  for (Row &row : single.table)
    std::erase_if(row, [](Action action) { return action.microbatch > 0; });
  return single;
}

} // namespace kerf
