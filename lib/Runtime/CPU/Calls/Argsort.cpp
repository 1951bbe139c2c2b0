// A task sorts some whole rows. If there are fewer rows than threads, a long row is cut into spans,
// whose sorted runs are then merged in pairs, with every thread working on every round.

#include "LibraryCalls.h"
#include "SpanSorter.h"

namespace kerf::rt {
namespace {

constexpr double operationsPerKey = 64;
/// Short rows share a task, of about this many keys.
constexpr int64_t keysPerTask = 1 << 13;
/// A shorter span would not pay for its merge. It is a multiple of `Argsort::tile`, so that the
/// runs fit the call's scratch.
constexpr int64_t shortestSpan = 1 << 15;

template <typename Bits, typename Entry>
class RowSorter {
public:
  RowSorter(const Argsort &op, char *arena, Workers &workers)
      : op(op), order(op), workers(workers),
        threads(workers.worthwhile(operationsPerKey * op.rows * op.length)),
        keys(reinterpret_cast<Bits *>(arena + op.keys)),
        out(reinterpret_cast<int64_t *>(arena + op.out)),
        halves{reinterpret_cast<Entry *>(arena + op.scratch)} {
    halves[1] = op.length > Argsort::tile ? halves[0] + op.rows * op.survivors() : nullptr;
    const int64_t spans = ceilDiv(threads, op.rows);
    runs = {op.length, op.count, ceilDiv(ceilDiv(op.length, spans), shortestSpan) * shortestSpan};
  }

  Status run() {
    const int64_t spans = op.rows * runs.number(), group = ceilDiv(keysPerTask, op.length);
    KERF_TRY(workers.forEach(ceilDiv(spans, group), threads, [&](int64_t task, Scratch &scratch) {
      return sortSpans(task * group, std::min(spans, (task + 1) * group), scratch);
    }));
    for (; runs.number() > 1; runs = runs.merged(), std::swap(halves[0], halves[1]))
      KERF_TRY(mergePairs());
    return {};
  }

private:
  /// A group of several spans is of whole rows, which all need the same room.
  Status sortSpans(int64_t first, int64_t end, Scratch &scratch) const {
    Entry *area = nullptr, *spare = nullptr;
    for (int64_t span = first; span < end; ++span) {
      const int64_t row = span / runs.number(), run = span % runs.number();
      const int64_t start = run * runs.span, place = row * op.survivors() + run * runs.longest();
      const SpanSorter<Bits, Entry> sorter{order, keys + row * op.length, start,
                                           std::min(runs.span, op.length - start), runs.size(run)};
      // A whole sort of a long row needs much room, and the arena has it.
      if (op.count == op.length && op.length > shortestSpan) {
        area = halves[0] + place;
        spare = halves[1] + place;
      } else if (!area) {
        KERF_LET(floats, scratch.floats(2 * sorter.room() * sizeof(Entry) / sizeof(float)));
        area = reinterpret_cast<Entry *>(floats);
        spare = area + sorter.room();
      }
      const Entry *sorted = sorter.sort(area, spare);
      if (runs.number() == 1)
        std::transform(sorted, sorted + op.count, out + row * op.count,
                       [](Entry entry) { return entry.index(); });
      else if (sorted != halves[0] + place)
        std::copy_n(sorted, sorter.count, halves[0] + place);
    }
    return {};
  }

  Status mergePairs() const {
    const SortedRuns next = runs.merged();
    const int64_t parts = ceilDiv(next.size(0), shortestSpan);
    const int64_t tasks = op.rows * next.number() * parts;
    const int64_t width = workers.worthwhile(operationsPerKey * tasks * next.size(0) / parts);
    return workers.forEach(tasks, width, [&](int64_t task, Scratch &) {
      const int64_t row = task / parts / next.number(), run = task / parts % next.number();
      const int64_t first = task % parts * shortestSpan;
      const auto read = [from = halves[0] + row * op.survivors()](int64_t i) { return from[i]; };
      Entry *entries = halves[1] + row * op.survivors() + run * next.longest();
      int64_t *indices = out + row * op.count;
      if (next.number() == 1)
        runs.merge(run, first, first + shortestSpan, read,
                   [=](int64_t place, Entry entry) { indices[place] = entry.index(); });
      else
        runs.merge(run, first, first + shortestSpan, read,
                   [=](int64_t place, Entry entry) { entries[place] = entry; });
      return Status();
    });
  }

  const Argsort &op;
  KeyOrder<Bits> order;
  Workers &workers;
  int64_t threads;
  const Bits *keys;
  int64_t *out;
  /// Of the call's scratch. The first holds the present runs.
  Entry *halves[2];
  SortedRuns runs = {};
};

} // namespace

template <>
Status runCall(const Argsort &op, char *arena, Workers &workers) {
  return withEntries(op, [&]<typename Bits, typename Entry>(Bits, Entry) {
    return RowSorter<Bits, Entry>(op, arena, workers).run();
  });
}

} // namespace kerf::rt
