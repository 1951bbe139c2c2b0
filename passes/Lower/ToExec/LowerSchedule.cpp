#include "LowerSchedule.h"

#include "Frames.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

static bool splitsTime(BufferOp buffer, const LayoutTable &layouts) {
  return layouts.timeAxis() && buffer.getLayout() &&
         layouts.fromAttr(*buffer.getLayout()).uses(*layouts.timeAxis());
}

/// A buffer that the prologue or the epilogue uses is the same for all microbatches.
static void markPerMicrobatch(LoweredRank &rank) {
  DenseMap<BufferOp, SmallPtrSet<Operation *, 2>> users;
  rank.program.getBody()->walk([&](Operation *op) {
    for (BufferOp buffer : buffersUsedBy(*op))
      users[buffer].insert(op->getParentOp());
  });
  for (auto &[name, task] : rank.tasks)
    for (const Port &port : task.ports)
      users[exec::bufferOf(port.buffer)].insert({nullptr, task.op});

  LayoutTable layouts(rank.program);
  for (BufferOp buffer : rank.program.getOps<BufferOp>())
    buffer.setPerMicrobatch(buffer.getRole() == BufferRole::Scratch
                                ? users[buffer].size() > 1 && !users[buffer].contains(rank.program)
                            : buffer.getRole() == BufferRole::Rank ? layouts.timeAxis().has_value()
                                                                   : splitsTime(buffer, layouts));
}

namespace {

/// One rank's timetable, written as the simulated step goes by.
class Writer {
public:
  explicit Writer(LoweredRank &rank) : rank(rank), builder(rank.program) {
    for (exec::TaskOp task : rank.program.getOps<exec::TaskOp>())
      builder.setInsertionPointAfter(task);
  }

  /// `time` is when the message is ready. For a receive, `reader` is the task that it is for.
  void post(const Port &port, double time, std::optional<Task> reader) {
    due.push_back({port, time, reader});
  }

  /// A message that arrives while the action runs is received beside it, in a group of its own.
  void run(const TimedAction &timed) {
    const size_t older = started.size();
    const size_t ready =
        llvm::find_if(due, [&](const Due &message) { return message.time > timed.start; }) -
        due.begin();
    start(ArrayRef(due).take_front(ready));
    start(ArrayRef(due).drop_front(ready));
    due.clear();

    // A send has had the last action's time to leave, and its buffer is wanted again.
    SmallVector<Group> running;
    for (auto [index, group] : llvm::enumerate(started))
      if ((index < older && group.sends) || llvm::is_contained(group.readers, timed.action))
        exec::WaitOp::create(builder, group.event.getLoc(), group.event);
      else
        running.push_back(std::move(group));
    started = std::move(running);
    exec::TaskOp task = rank.tasks.at(timed.action.task).op;
    exec::RunOp::create(builder, task.getLoc(), task, timed.action.microbatch);
  }

  void finish() {
    start(due);
    for (const Group &group : started)
      exec::WaitOp::create(builder, group.event.getLoc(), group.event);
  }

private:
  struct Due {
    Port port;
    double time;
    std::optional<Task> reader;
  };
  struct Group {
    Value event;
    bool sends = false;
    SmallVector<Action, 2> readers;
  };

  void start(ArrayRef<Due> messages) {
    if (messages.empty())
      return;
    Group &group = started.emplace_back();
    group.event = createExchange(builder, llvm::map_to_vector(messages, std::mem_fn(&Due::port)));
    for (const Due &message : messages) {
      group.sends |= message.port.sends;
      if (message.reader)
        group.readers.push_back({*message.reader, message.port.microbatch});
    }
  }

  LoweredRank &rank;
  OpBuilder builder;
  SmallVector<Due> due;
  SmallVector<Group> started;
};

} // namespace

static Status checkFit(ArrayRef<LoweredRank> ranks, const Schedule &schedule) {
  Error misfit{"the ranks' functions do not have the tasks of the module's schedule",
               "make them with kerf-cut-stages"};
  if (std::ssize(ranks) != schedule.numRanks() ||
      numMicrobatches(ranks.front().program) != schedule.numMicrobatches())
    return misfit;
  for (auto [number, row] : llvm::enumerate(schedule.rows()))
    for (Action action : row)
      if (exec::ProgramOp program = ranks[number].program;
          program.getRank() != number || !ranks[number].tasks.contains(action.task))
        return misfit;
  return {};
}

/// Without backward passes, nothing keeps a fast stage from running far ahead of a slow one, which
/// would need a buffer for each waiting message. So each action is put off until the next stage is
/// one action away from reading it.
static void holdBack(std::vector<TimedAction> &actions) {
  std::map<Action, const TimedAction *> before; // On the same rank.
  std::map<int64_t, const TimedAction *> latest;
  for (const TimedAction &timed : actions)
    before[timed.action] = std::exchange(latest[timed.rank], &timed);
  std::map<int64_t, double> nextStart;
  for (TimedAction &timed : llvm::reverse(actions)) {
    Action reader = timed.action;
    ++reader.task.stage;
    double &limit = nextStart.try_emplace(timed.rank, INFINITY).first->second;
    if (auto found = before.find(reader); found != before.end() && found->second) {
      const double delay = std::max(0.0, std::min(limit, found->second->start) - timed.end);
      timed.start += delay;
      timed.end += delay;
    }
    limit = timed.start;
  }
  std::multimap<double, TimedAction> byEnd; // Equal keys keep their order.
  for (const TimedAction &timed : actions)
    byEnd.emplace(timed.end, timed);
  llvm::copy(llvm::make_second_range(byEnd), actions.begin());
}

LogicalResult lowerSchedule(MutableArrayRef<LoweredRank> ranks, const Schedule &schedule) {
  if (Status status = checkFit(ranks, schedule); !status.ok())
    return emitError(ranks.front().program.getLoc(), status.error());
  std::map<Task, double> work;
  std::map<std::pair<int64_t, int64_t>, std::pair<Task, Port>> receivers; // By rank and tag.
  std::vector<Writer> writers;
  for (auto [number, rank] : llvm::enumerate(ranks)) {
    markPerMicrobatch(rank);
    writers.emplace_back(rank);
    for (auto &[name, task] : rank.tasks) {
      work[name] = task.op.estimateWork();
      for (const Port &port : task.ports)
        if (!port.sends)
          receivers.insert({{number, port.tag}, {name, port}});
    }
  }

  std::vector<TimedAction> actions =
      schedule.simulate([&](Task task) { return work[task]; }).actions;
  if (schedule.backwardPhases().empty())
    holdBack(actions);
  for (const TimedAction &timed : actions) {
    writers[timed.rank].run(timed);
    for (Port sent : ranks[timed.rank].tasks.at(timed.action.task).ports) {
      if (!sent.sends)
        continue;
      auto receiver = receivers.find({sent.peer, sent.tag});
      if (receiver == receivers.end())
        return emitError(sent.buffer.getLoc())
               << "no task of rank " << sent.peer << " receives the tag " << sent.tag;
      auto [reader, received] = receiver->second;
      sent.microbatch = received.microbatch = timed.action.microbatch;
      writers[timed.rank].post(sent, timed.end, std::nullopt);
      writers[sent.peer].post(received, timed.end, reader);
    }
  }
  llvm::for_each(writers, std::mem_fn(&Writer::finish));
  return success();
}

} // namespace kerf
