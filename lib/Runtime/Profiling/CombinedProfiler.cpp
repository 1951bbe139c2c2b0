#include "kerf/Runtime/Profiler.h"

#include <algorithm>

namespace kerf::rt {
namespace {

class Combined final : public Profiler {
public:
  explicit Combined(std::vector<std::shared_ptr<Profiler>> all) : parts(std::move(all)) {
    std::erase(parts, nullptr);
  }

  Status begin(int64_t ranks, bool isLeader) override {
    for (const auto &part : parts)
      KERF_TRY(part->begin(ranks, isLeader));
    return {};
  }

  bool times(int64_t rank, int64_t index) const override {
    return std::ranges::any_of(parts, [&](const auto &part) { return part->times(rank, index); });
  }

  Status record(const TimedStep &step) override {
    for (const auto &part : parts)
      if (part->times(step.rank, step.index))
        KERF_TRY(part->record(step));
    return {};
  }

  /// Each finishes, even if one before it has failed.
  Result<std::string> finish(const Status &outcome) override {
    Status first;
    std::string notes;
    for (const auto &part : parts) {
      const Result<std::string> note = part->finish(outcome);
      if (!note.ok())
        first = first.ok() ? note.error() : first;
      else if (notes.find(*note) == std::string::npos)
        notes += (notes.empty() ? "" : "; ") + *note;
    }
    KERF_TRY(first);
    return notes;
  }

private:
  std::vector<std::shared_ptr<Profiler>> parts;
};

} // namespace

std::shared_ptr<Profiler> Profiler::combine(std::vector<std::shared_ptr<Profiler>> parts) {
  return std::make_shared<Combined>(std::move(parts));
}

} // namespace kerf::rt
