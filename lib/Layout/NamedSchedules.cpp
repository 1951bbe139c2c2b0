// The schedules that kerf knows by name. All take their forward passes in one order, and their
// backward passes in another. They differ in how far the first runs ahead.

#include "kerf/Layout/Schedule.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/STLExtras.h"

namespace kerf {

llvm::ArrayRef<std::string> Schedule::names() {
  static const std::string all[] = {"gpipe", "1f1b", "interleaved", "zero-bubble"};
  return all;
}

namespace {

/// A rank takes a round of microbatches through one of its stages, and then through the next. A
/// round of fewer than the ranks would leave gaps, so what does not divide is shared out.
struct Rounds {
  int64_t ranks, stagesPerRank, microbatches;

  int64_t count() const { return std::max<int64_t>(microbatches / ranks, 1); }
  int64_t sizeOf(int64_t round) const {
    return microbatches / count() + (round < microbatches % count());
  }

  Schedule::Row order(int64_t rank, Phase phase) const {
    Schedule::Row row;
    for (int64_t round = 0, first = 0; round < count(); first += sizeOf(round++))
      for (int64_t turn = 0; turn < stagesPerRank; ++turn) {
        const int64_t own = phase == Phase::Forward ? turn : stagesPerRank - 1 - turn;
        for (int64_t microbatch = first; microbatch < first + sizeOf(round); ++microbatch)
          row.push_back({{own * ranks + rank, phase}, microbatch});
      }
    return row;
  }

  /// The forward passes that `rank` runs before it starts to alternate.
  int64_t warmUp(int64_t rank) const {
    const int64_t later = ranks - 1 - rank;
    return stagesPerRank == 1 ? later : (stagesPerRank - 1) * sizeOf(0) + 2 * later;
  }
};

} // namespace

static Schedule::Row alternate(const Rounds &rounds, int64_t rank, int64_t ahead, Phase back) {
  const Schedule::Row forward = rounds.order(rank, Phase::Forward),
                      backward = rounds.order(rank, back);
  // Rank r leaves its weights' gradients r turns behind, to fill the wait at the end of the step.
  // It then holds no more microbatches than rank 0 does.
  const int64_t count = std::ssize(forward), behind = rank;
  Schedule::Row row;
  for (int64_t turn = 0; turn < count + ahead + behind; ++turn) {
    if (turn < count)
      row.push_back(forward[turn]);
    if (const int64_t at = turn - ahead; at >= 0 && at < count)
      row.push_back(backward[at]);
    if (const int64_t at = turn - ahead - behind; back == Phase::Inputs && at >= 0)
      row.push_back({{backward[at].task.stage, Phase::Weights}, backward[at].microbatch});
  }
  return row;
}

Result<Schedule> Schedule::named(llvm::StringRef name, int64_t ranks, int64_t stagesPerRank,
                                 int64_t microbatches) {
  if (!llvm::is_contained(names(), name))
    return Error{"unknown schedule " + quote(name),
                 suggestName(name.lower(), names().vec(), "schedules") +
                     " (a table of your own is a file whose name ends in .json)"};
  if (std::min({ranks, stagesPerRank, microbatches}) < 1 || microbatches > maxMicrobatches ||
      stagesPerRank > maxStages / ranks || ranks * stagesPerRank * microbatches > maxForwardActions)
    return Error{"cannot schedule " + std::to_string(microbatches) + " microbatches over " +
                     std::to_string(ranks) + " x " + std::to_string(stagesPerRank) + " stages",
                 "a pipeline has from 1 to " + std::to_string(maxStages) + " stages and " +
                     std::to_string(maxMicrobatches) + " microbatches, and their product is at " +
                     "most " + std::to_string(maxForwardActions)};
  if (name == "1f1b" && stagesPerRank > 1)
    return Error{"the schedule '1f1b' gives each rank one stage, not " +
                     std::to_string(stagesPerRank),
                 "use --schedule interleaved"};

  const Rounds rounds{ranks, stagesPerRank, microbatches};
  std::vector<Row> rows;
  rows.reserve(ranks);
  for (int64_t rank = 0; rank < ranks; ++rank)
    rows.push_back(alternate(rounds, rank,
                             name == "gpipe" ? stagesPerRank * microbatches : rounds.warmUp(rank),
                             name == "zero-bubble" ? Phase::Inputs : Phase::Backward));
  return of(std::move(rows));
}

} // namespace kerf
