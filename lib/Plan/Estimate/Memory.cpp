// A buffer is alive from the first op of the program's body that uses it to the last. A run of a
// task counts as one op, which also holds what is alive inside the task at its fullest.

#include "Estimate/Memory.h"

#include "Estimate/BufferCategories.h"
#include "Folding.h"
#include "Frames.h"

#include "kerf/Dialect/Scope.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

namespace {

constexpr size_t numSlices = 240, numLargest = 10;

/// Places in a block.
struct Span {
  int64_t first = INT64_MAX, last = -1;

  void cover(int64_t place) { *this = {std::min(first, place), std::max(last, place)}; }
  bool contains(int64_t place) const { return first <= place && place <= last; }
};

int64_t sum(const CategoryBytes &categories) { return llvm::sum_of(categories); }

/// The buffers of one block. A buffer has a span for each microbatch that has its own contents.
struct Profile {
  std::vector<Operation *> ops;
  llvm::MapVector<BufferOp, SmallVector<Span, 1>> spans;
  std::vector<CategoryBytes> alive; ///< At each op.

  void cover(BufferOp buffer, int64_t microbatch, int64_t place) {
    SmallVector<Span, 1> &own = spans[buffer];
    const size_t copy = buffer.getPerMicrobatch() ? microbatch : 0;
    own.resize(std::max(own.size(), copy + 1));
    own[copy].cover(place);
  }

  void addUp(const DenseMap<BufferOp, Purpose> &purposes) {
    alive.assign(ops.size() + 1, {});
    for (const auto &[buffer, own] : spans) {
      const auto category = static_cast<size_t>(purposes.at(buffer).category);
      const int64_t bytes = alignedBytes(buffer);
      for (Span span : own)
        if (span.first <= span.last) {
          alive[span.first][category] += bytes;
          alive[span.last + 1][category] -= bytes;
        }
    }
    for (size_t place = 1; place < alive.size(); ++place)
      for (size_t category : llvm::seq(numBufferCategories))
        alive[place][category] += alive[place - 1][category];
  }

  size_t peak() const { return std::ranges::max_element(alive, {}, sum) - alive.begin(); }
};

class Accountant {
public:
  explicit Accountant(exec::ProgramOp program) : program(program), purposes(findPurposes(program)) {
    for (Operation &op : *program.getBody())
      body.ops.push_back(&op);
    profileTasks();
    for (auto [place, op] : llvm::enumerate(body.ops))
      visit(op, place);
    keepResidents();
    body.addUp(purposes);
    for (auto [op, alive] : llvm::zip(body.ops, body.alive))
      if (const TaskProfile *task = taskRunBy(op))
        for (size_t category : llvm::seq(numBufferCategories))
          alive[category] += task->own.alive[task->peak][category];
  }

  void describePeak(MemoryReport &report) const {
    const size_t place = body.peak();
    report.atPeak = body.alive[place];
    if (body.ops.empty())
      return;
    std::vector<LiveTensors> tensors;
    collect(body, place, tensors);
    Operation *op = body.ops[place];
    if (const TaskProfile *task = taskRunBy(op); task && !task->own.ops.empty()) {
      collect(task->own, task->peak, tensors);
      op = task->own.ops[task->peak];
    }
    report.peakIn = formatModule(scopeOf(op).label());

    auto keyOf = [](const LiveTensors &own) {
      return Row{withoutLayerNumbers(own.name), nameOf(own.category).str(),
                 std::to_string(own.bytesEach)};
    };
    for (const auto &group : fold<LiveTensors>(tensors, keyOf)) {
      LiveTensors &row = report.largest.emplace_back(*group[0]);
      for (const LiveTensors *other : llvm::drop_begin(group)) {
        row.count += other->count;
        row.name = row.name == other->name ? row.name : withoutLayerNumbers(row.name);
      }
    }
    llvm::sort(report.largest, [](const LiveTensors &a, const LiveTensors &b) {
      return std::tuple(b.count * b.bytesEach, a.name, a.category, a.count) <
             std::tuple(a.count * a.bytesEach, b.name, b.category, b.count);
    });
    report.largest.resize(std::min(report.largest.size(), numLargest));
  }

  std::vector<CategoryBytes> overStep(ArrayRef<double> ends, double stepSeconds) const {
    std::vector<CategoryBytes> slices(numSlices);
    auto paint = [&](size_t place, double from, double to) {
      auto sliceAt = [&](double time) {
        return std::min<size_t>(stepSeconds > 0 ? time / stepSeconds * numSlices : 0,
                                numSlices - 1);
      };
      for (size_t slice = sliceAt(from); slice <= sliceAt(to); ++slice)
        if (sum(body.alive[place]) > sum(slices[slice]))
          slices[slice] = body.alive[place];
    };
    for (int64_t place : llvm::seq<int64_t>(ends.size())) {
      const double from = place == 0 ? 0 : ends[place - 1];
      if (!loop.contains(place))
        paint(place, from, place + 1 == std::ssize(ends) ? stepSeconds : ends[place]);
      if (place <= loop.first || place >= loop.last)
        continue;
      // More rounds than slices would show nothing more.
      const int64_t shown = std::min<int64_t>(rounds, numSlices);
      const double period = (ends[loop.last] - ends[loop.first]) / shown;
      for (int64_t round : llvm::seq(shown))
        paint(place, from + round * period, ends[place] + round * period);
    }
    return slices;
  }

private:
  struct TaskProfile {
    Profile own; ///< The buffers that nothing else uses.
    size_t peak = 0;
    SetVector<BufferOp> shared;
  };

  const TaskProfile *taskRunBy(Operation *op) const {
    auto run = dyn_cast<exec::RunOp>(op);
    return run ? &tasks.at(run.getTaskOp()) : nullptr;
  }

  void profileTasks() {
    if (program.getOps<exec::TaskOp>().empty())
      return;
    DenseMap<BufferOp, Operation *> onlyUser; // Null if there are several.
    program.getBody()->walk([&](Operation *op) {
      for (BufferOp buffer : buffersUsedBy(*op))
        if (auto [entry, isNew] = onlyUser.try_emplace(buffer, op->getParentOp());
            entry->second != op->getParentOp())
          entry->second = nullptr;
    });
    for (exec::TaskOp op : program.getOps<exec::TaskOp>()) {
      TaskProfile &task = tasks[op];
      for (Operation &inner : *op.getBody()) {
        for (BufferOp buffer : buffersUsedBy(inner))
          if (onlyUser[buffer] && buffer.getRole() == BufferRole::Scratch &&
              !buffer.getPerMicrobatch())
            task.own.cover(buffer, 0, std::ssize(task.own.ops));
          else
            task.shared.insert(buffer);
        task.own.ops.push_back(&inner);
      }
      task.own.addUp(purposes);
      task.peak = task.own.peak();
    }
  }

  void visit(Operation *op, int64_t place) {
    if (auto repeat = dyn_cast<exec::RepeatOp>(op))
      rounds = repeat.getCount();
    if (isa<exec::RepeatOp, exec::EndRepeatOp>(op))
      loop.cover(place);
    if (const TaskProfile *task = taskRunBy(op))
      for (BufferOp buffer : task->shared)
        body.cover(buffer, cast<exec::RunOp>(op).getMicrobatch(), place);
    auto exchange =
        dyn_cast<exec::ExchangeOp>(isa<exec::WaitOp>(op) ? op->getOperand(0).getDefiningOp() : op);
    for (auto [index, buffer] : llvm::enumerate(buffersUsedBy(*op)))
      body.cover(buffer, exchange ? exchange.getMicrobatches()[index] : 0, place);
  }

  /// Results last until the step ends, and what is loaded is always there.
  void keepResidents() {
    const int64_t last = std::ssize(body.ops) - 1, microbatches = numMicrobatches(program);
    for (BufferOp buffer : program.getOps<BufferOp>()) {
      if (buffer.getRole() == BufferRole::Scratch)
        continue;
      const bool isResult =
          buffer.getRole() == BufferRole::Output || buffer.getRole() == BufferRole::Gradient;
      for (int64_t microbatch : llvm::seq(buffer.getPerMicrobatch() ? microbatches : 1)) {
        body.cover(buffer, microbatch, last);
        body.cover(buffer, microbatch, isResult ? last : 0);
      }
    }
    // What enters the loop from outside, or leaves it, is there in every round.
    for (auto &[buffer, own] : body.spans)
      for (Span &span : own)
        if (loop.contains(span.first) != loop.contains(span.last)) {
          span.cover(loop.first);
          span.cover(loop.last);
        }
  }

  void collect(const Profile &profile, int64_t place, std::vector<LiveTensors> &tensors) const {
    for (auto [buffer, own] : profile.spans) {
      const Purpose &purpose = purposes.at(buffer);
      if (int64_t count = llvm::count_if(own, [&](Span span) { return span.contains(place); }))
        tensors.push_back({formatModule(purpose.name), purpose.category, count, buffer.getBytes()});
    }
  }

  exec::ProgramOp program;
  DenseMap<BufferOp, Purpose> purposes;
  Profile body;
  DenseMap<Operation *, TaskProfile> tasks;
  Span loop;
  int64_t rounds = 1;
};

} // namespace

MemoryReport reportMemory(exec::ProgramOp program, ArrayRef<double> ends, double stepSeconds,
                          int64_t workspaces) {
  const Accountant accountant(program);
  MemoryReport report;
  accountant.describePeak(report);
  report.overStep = accountant.overStep(ends, stepSeconds);
  report.gaps = *program.getArena() - sum(report.atPeak);
  report.workspaces = workspaces;
  report.total = *program.getArena() + report.workspaces;
  return report;
}

} // namespace kerf
