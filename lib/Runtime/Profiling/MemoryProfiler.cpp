// Nothing is allocated during a step, so there is no allocator to watch. The program says which
// buffers each instruction touches, and the run says when that was.

#include "TraceProfiler.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Table.h"

#include <algorithm>
#include <set>

namespace kerf::rt {
namespace {

constexpr size_t numLargest = 15;

/// One value in one buffer, from the instruction `first` to `last`.
struct Life {
  const BufferMetadata *buffer;
  int64_t first, last;
  bool isRead = false;
};

std::vector<Life> findLives(const Program &part, int64_t instructions) {
  const std::vector<BufferMetadata> &buffers = part.notes->buffers;
  std::vector<Life> lives;
  for (const BufferMetadata &buffer : buffers)
    if (buffer.isLoaded)
      lives.push_back({&buffer, 0, instructions - 1});

  std::map<std::pair<int64_t, int64_t>, size_t> current; // By buffer and microbatch.
  std::map<int64_t, std::vector<size_t>> inFlight;       // By collective.
  for (int64_t at = 0; at < instructions; ++at) {
    const Instruction &instruction = part.step[at];
    if (const auto *wait = std::get_if<Wait>(&instruction.operation))
      for (size_t life : inFlight[wait->id])
        lives[life].last = std::max(lives[life].last, at);
    if (!instruction.notes)
      continue;
    for (const Touch &touch : instruction.notes->touches) {
      const BufferMetadata &buffer = buffers[touch.buffer];
      if (buffer.isLoaded)
        continue;
      const int64_t microbatch = touch.microbatch >= 0 ? touch.microbatch : instruction.microbatch;
      auto [entry, isNew] =
          current.try_emplace({touch.buffer, buffer.isPerMicrobatch ? microbatch : 0});
      // Reads come first, so a buffer that is updated in place goes on.
      if (isNew ||
          (touch.writes && lives[entry->second].isRead && lives[entry->second].last < at)) {
        entry->second = lives.size();
        lives.push_back({&buffer, at, at});
      }
      Life &life = lives[entry->second];
      life.last = buffer.isResult ? instructions - 1 : at;
      life.isRead = !touch.writes;
      if (const auto *collective = std::get_if<Collective>(&instruction.operation))
        inFlight[collective->id].push_back(entry->second);
    }
  }
  return lives;
}

OrderedJson describePeak(std::span<const Life> lives, int64_t place) {
  std::map<std::pair<std::string, std::string>, std::pair<int64_t, int64_t>> owners;
  for (const Life &life : lives)
    if (life.first <= place && place <= life.last) {
      auto &[bytes, count] =
          owners[{withoutLayerNumbers(life.buffer->owner), life.buffer->category}];
      bytes += life.buffer->bytes;
      ++count;
    }
  std::multimap<int64_t, OrderedJson, std::greater<>> sorted;
  for (const auto &[key, sums] : owners)
    sorted.emplace(sums.first, OrderedJson{{"owner", key.first},
                                           {"holding", key.second},
                                           {"count", sums.second},
                                           {"bytes", sums.first}});
  OrderedJson largest = OrderedJson::array();
  for (auto row = sorted.begin(); row != sorted.end() && largest.size() < numLargest; ++row)
    largest.push_back(row->second);
  return largest;
}

class MemoryProfiler final : public TraceProfiler {
public:
  MemoryProfiler(std::string folder, ProfileWindow window)
      : TraceProfiler(std::move(folder), std::move(window), "memory", {"memory.txt"}) {}

private:
  OrderedJson describe(StepEvents &events) const override {
    const TimedStep &step = events.step;
    const Program &part = step.program.partOf(step.rank);
    const int64_t count = std::ssize(step.spans);
    if (!part.notes || count == 0)
      return {{"arena_bytes", part.arenaBytes}};
    // A collective's span is on its own stream, and may begin after the next instruction's does.
    std::vector<double> times(count + 1, step.seconds);
    for (int64_t at = count - 1; at >= 0; --at)
      times[at] = std::min(times[at + 1], step.spans[at].start);

    const std::vector<Life> lives = findLives(part, count);
    std::map<int64_t, std::map<std::string, int64_t>> changes;
    std::map<std::string, int64_t> alive;
    for (const Life &life : lives) {
      const BufferMetadata &buffer = *life.buffer;
      const std::string id = std::to_string(step.rank) + "." + std::to_string(step.index) + "." +
                             std::to_string(&life - lives.data());
      events.add("b", buffer.owner, buffer.category, times[life.first])
          .update({{"id2", {{"local", id}}},
                   {"args", {{"bytes", buffer.bytes}, {"step", step.number}}}});
      events.add("e", buffer.owner, buffer.category, times[life.last + 1])["id2"] = {{"local", id}};
      alive[buffer.category];
      changes[life.first][buffer.category] += buffer.bytes;
      changes[life.last + 1][buffer.category] -= buffer.bytes;
    }

    int64_t total = 0, peak = 0, peakPlace = 0;
    for (const auto &[place, own] : changes) {
      for (const auto &[category, bytes] : own) {
        alive[category] += bytes;
        total += bytes;
      }
      if (place < count)
        events.add("C", "live bytes", "memory", times[place])["args"] = alive;
      if (total > peak)
        std::tie(peak, peakPlace) = std::pair(total, place);
    }
    return {{"arena_bytes", part.arenaBytes},
            {"peak_bytes", peak},
            {"peak_in", part.step[peakPlace].source},
            {"largest", describePeak(lives, peakPlace)}};
  }

  /// Ranks that run one part of the program are alike, and are shown once.
  void tally(int64_t rank, std::span<const Json> events) override {
    const Json &step = events.back(), &arguments = memberOf(step, "args");
    const std::string place = textOf(arguments, "peak_in");
    std::vector<Row> rows{{"tensor, or the module that makes it", "counts as", "together"}};
    for (const Json &row : memberOf(arguments, "largest")) {
      const int64_t count = integerOf(memberOf(row, "count")).value_or(1);
      rows.push_back({textOf(row, "owner") + formatRepeats(count), textOf(row, "holding"),
                      formatBytes(integerOf(memberOf(row, "bytes")).value_or(0))});
    }
    const std::string text =
        rows.size() == 1
            ? "the program was compiled without the owners of its buffers\n"
            : formatLine("of an arena of " + formatBytes(argumentOf(step, "arena_bytes")) + ", " +
                         formatBytes(argumentOf(step, "peak_bytes")) +
                         " are alive at the peak, in " + formatModule(place)) +
                  formatTable(rows, "llr");
    auto known = std::ranges::find(peaks, text, &decltype(peaks)::value_type::first);
    (known == peaks.end() ? peaks.emplace_back(text, std::set<int64_t>()) : *known)
        .second.insert(rank);
  }

  std::vector<std::string> summarize(const std::string &heading) override {
    std::string text = formatLine("Memory over " + heading + ".");
    for (const auto &[table, ranks] : std::exchange(peaks, {})) {
      std::string list;
      for (int64_t rank : ranks)
        list += (list.empty() ? "" : ", ") + std::to_string(rank);
      text += (ranks.size() == 1 ? "\nRank " : "\nRanks ") + list + ": " + table;
    }
    return {text};
  }

  std::vector<std::pair<std::string, std::set<int64_t>>> peaks;
};

} // namespace

std::shared_ptr<Profiler> Profiler::memory(std::string folder, ProfileWindow window) {
  return std::make_shared<MemoryProfiler>(std::move(folder), std::move(window));
}

} // namespace kerf::rt
