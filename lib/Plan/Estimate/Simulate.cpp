#include "Estimate/Simulate.h"

#include "Estimate/LinkContention.h"
#include "Estimate/PointToPoint.h"

#include "kerf/Dialect/Batches.h"
#include "kerf/Dialect/Instructions.h"
#include "kerf/Support/Formatting.h"

namespace kerf {

double bytesSent(exec::CollectiveOp op, int64_t members) {
  return rt::bytesSent({.kind = exec::toRuntime(op.getKind()),
                        .dtype = dtypeOf(op.getInput()),
                        .group = {{1, members}},
                        .count = op.getInput().getType().getNumElements()});
}

static double bytesMoved(exec::KernelOp kernel) {
  // An argument's loads count apart from its stores, and neither for more than all of it.
  llvm::SmallMapVector<std::pair<Value, int>, double, 8> elements;
  for (Operation &op : *kernel.getBody()) {
    if (auto load = dyn_cast<exec::LoadOp>(op))
      elements[{load.getBuffer(), 0}] +=
          load.getShift() ? llvm::product_of(kernel.getSpace(), 1.0)
                          : exec::elementsReached(kernel.getSpace(), load.getStrides());
    else if (auto store = dyn_cast<exec::StoreOp>(op))
      elements[{store.getBuffer(), 1}] +=
          exec::elementsReached(kernel.getSpace(), store.getStrides());
  }
  double bytes = 0;
  for (auto [access, count] : elements) {
    auto type = cast<MemRefType>(access.first.getType());
    bytes += std::min<double>(count, type.getNumElements()) * byteWidth(type.getElementType());
  }
  return bytes;
}

static void add(TimeReport &sum, const TimeReport &part, double times) {
  for (double TimeReport::*field :
       {&TimeReport::matmuls, &TimeReport::attention, &TimeReport::otherKernels,
        &TimeReport::exposedCommunication, &TimeReport::idle})
    sum.*field += part.*field * times;
}

namespace {

/// What all the ranks share.
struct World {
  World(ModuleOp module, const Costs &costs, int64_t stages)
      : costs(costs), layouts(module), pointToPoint(stages) {
    for (const auto &[name, size] : layouts.rankAxes())
      numRanks *= size;
    for (exec::KernelOp kernel : module.getOps<exec::KernelOp>())
      kernelBytes[kernel.getSymNameAttr()] = bytesMoved(kernel);
  }

  const Costs &costs;
  LayoutTable layouts;
  int64_t numRanks = 1;
  DenseMap<StringAttr, double> kernelBytes;
  bool keepsKernels = false;
  PointToPoint pointToPoint;
  std::vector<TimedAction> actions;
  Operation *unknownOp = nullptr; ///< One that has no cost model, which ends the simulation.
};

/// Goes through a program's body, or a task's.
class RankSimulator {
public:
  RankSimulator(World &world, int64_t rank, Block &body, RankTimes &times)
      : world(world), rank(rank), next(body.begin()), end(body.end()), times(times) {}

  /// Goes on until it must wait for another rank. False if it could do nothing.
  bool advance() {
    const Block::iterator first = next;
    for (; next != end && play(&*next); ++next)
      ends.push_back(now);
    return next != first;
  }
  bool hasEnded() const { return next == end; }

  double now = 0;
  TimeReport spent;
  std::vector<double> ends;

private:
  bool play(Operation *op) {
    if (exec::isDeclaration(op))
      return true;
    if (auto wait = dyn_cast<exec::WaitOp>(op))
      return await(wait.getEvent().getDefiningOp());
    TypeSwitch<Operation *>(op)
        .Case<exec::LaunchOp, exec::CollectiveOp, exec::ExchangeOp, exec::TaskOp, exec::RunOp,
              exec::RepeatOp, exec::EndRepeatOp, exec::LibraryInstructionOpInterface>(
            [&](auto own) { start(own); })
        .Default([&](Operation *) { world.unknownOp = op; });
    return !world.unknownOp;
  }

  void spend(double &account, double seconds) {
    account += seconds;
    now += seconds;
  }

  void compute(Operation *op, double &account, RankTimes::Work work) {
    spend(account, work.seconds);
    if (world.keepsKernels)
      times.kernels[op] = work;
  }

  void start(exec::LaunchOp launch) {
    const double bytes = world.kernelBytes.at(launch.getKernelAttr().getAttr());
    compute(launch, spent.otherKernels, {bytes, world.costs.pass(bytes, launch.getAlongside())});
  }

  void start(exec::LibraryInstructionOpInterface call) {
    const exec::CostModel model = call.getCostModel();
    const double bytes = call.getBytes(), flops = call.getFlops() * model.flopsShare;
    if (model.kind != exec::CostModel::Kind::MemoryBound && !rt::isFloat(model.dtype)) {
      world.unknownOp = call;
      return;
    }
    switch (model.kind) {
    case exec::CostModel::Kind::MemoryBound:
      return compute(call, spent.otherKernels, {bytes, world.costs.pass(bytes)});
    case exec::CostModel::Kind::Matmul:
      return compute(call, spent.matmuls, {bytes, world.costs.matmul(flops, bytes, model.dtype)});
    case exec::CostModel::Kind::Attention:
      return compute(call, spent.attention,
                     {bytes, world.costs.attention(flops, bytes, model.dtype)});
    }
  }

  void start(exec::CollectiveOp op) {
    const Axes axes = world.layouts.fromAttr(op.getAxes());
    const Spread spread =
        world.costs.spreadOf(exec::rankAxesOf(world.layouts, op.getAxes()), world.numRanks);
    const double seconds = world.costs.collective(exec::toRuntime(op.getKind()),
                                                  bytesSent(op, spread.members), spread);
    times.traffic[{op, 0}].seconds = seconds;
    if (std::optional<Axis> stages = world.layouts.stageAxis();
        stages && overlaps(axes, *stages) && !isa<exec::TaskOp>(op->getParentOp())) {
      groups[op] =
          world.pointToPoint.post(rank, now, {{PointToPoint::Message::everyone, true, seconds}});
      return;
    }
    transfers[op] =
        links.start(op.getAxes().getAsOpaquePointer(), spread.crossesNodes(), seconds, now);
  }

  void start(exec::ExchangeOp op) {
    const int64_t stride = world.layouts.mesh().rankStride(*world.layouts.stageAxis());
    const int64_t perNode = world.costs.cluster.devicesPerNode;
    std::vector<PointToPoint::Message> messages;
    for (auto [index, buffer, peer] : llvm::enumerate(op->getOperands(), op.getPeers())) {
      const int64_t first = std::min(rank, peer) * stride,
                    last = (std::max(rank, peer) + 1) * stride - 1;
      const double seconds =
          world.costs.message(exec::bufferOf(buffer).getBytes(), first / perNode != last / perNode);
      messages.push_back({peer, index < op.getSent().size(), seconds});
      if (messages.back().isSent)
        times.traffic[{op, index}].seconds = seconds;
    }
    groups[op] = world.pointToPoint.post(rank, now, std::move(messages));
  }

  bool await(Operation *started) {
    if (auto group = groups.find(started); group != groups.end()) {
      const std::optional<double> arrival = world.pointToPoint.endOf(rank, group->second);
      if (arrival)
        spend(spent.idle, std::max(0.0, *arrival - now));
      return arrival.has_value();
    }
    const double exposed = std::max(0.0, links.await(transfers.at(started)) - now);
    times.traffic[{started, 0}].exposedSeconds += exposed;
    spend(spent.exposedCommunication, exposed);
    return true;
  }

  /// A task awaits its own collectives, so every run of it takes as long.
  void start(exec::TaskOp task) {
    RankSimulator simulator(world, rank, *task.getBody(), times);
    simulator.advance();
    tasks[task] = {simulator.now, simulator.spent};
  }

  void start(exec::RunOp run) {
    const auto &[seconds, parts] = tasks[run.getTaskOp()];
    if (std::optional<Task> task = Task::parse(run.getTaskOp().getName()))
      world.actions.push_back({{*task, run.getMicrobatch()}, rank, now, now + seconds});
    now += seconds;
    add(spent, parts, 1);
  }

  void start(exec::RepeatOp repeat) { loop = {repeat.getCount(), now, std::exchange(spent, {})}; }

  void start(exec::EndRepeatOp) {
    now = loop.start + (now - loop.start) * loop.rounds;
    add(loop.spentBefore, spent, loop.rounds);
    spent = loop.spentBefore;
  }

  World &world;
  int64_t rank;
  Block::iterator next, end;
  RankTimes &times;
  LinkContention links;
  DenseMap<Operation *, size_t> transfers, groups; ///< On the links, and on the pointToPoint.
  DenseMap<Operation *, std::pair<double, TimeReport>> tasks;
  struct {
    int64_t rounds;
    double start;
    TimeReport spentBefore;
  } loop = {};
};

} // namespace

Result<Simulation> simulate(ModuleOp module, const Costs &costs, bool keepsKernels) {
  auto programs = llvm::to_vector(module.getOps<exec::ProgramOp>());
  World world(module, costs, std::ssize(programs));
  world.keepsKernels = keepsKernels;
  Simulation simulation{std::vector<RankTimes>(programs.size())};
  std::vector<RankSimulator> simulators;
  for (auto [rank, program] : llvm::enumerate(programs))
    simulators.emplace_back(world, rank, *program.getBody(), simulation.ranks[rank]);

  while (!llvm::all_of(simulators, std::mem_fn(&RankSimulator::hasEnded))) {
    bool hasMoved = false;
    for (auto [rank, simulator] : llvm::enumerate(simulators)) {
      hasMoved |= simulator.advance();
      if (world.unknownOp)
        return Error{"the planner has no cost for " +
                         quote(world.unknownOp->getName().getStringRef()),
                     "implement LibraryInstructionOpInterface for the op, and cost any work on "
                     "integers as memory-bound"};
      hasMoved |= world.pointToPoint.advance(rank);
    }
    if (!hasMoved)
      return Error{"the ranks of the pipeline wait for each other",
                   "run kerf-verify-schedule to see the cycle"};
  }

  Timeline &timeline = simulation.timeline;
  for (const RankSimulator &simulator : simulators)
    timeline.length = std::max(timeline.length, simulator.now);
  for (auto [simulator, times] : llvm::zip_equal(simulators, simulation.ranks)) {
    times.time = simulator.spent;
    times.time.idle += timeline.length - simulator.now;
    times.ends = std::move(simulator.ends);
    if (timeline.length > 0)
      timeline.bubbleFraction += times.time.idle / timeline.length / simulators.size();
  }
  timeline.actions = std::move(world.actions);
  llvm::sort(timeline.actions, [](const TimedAction &a, const TimedAction &b) {
    return std::tie(a.end, a.action) < std::tie(b.end, b.action);
  });
  return simulation;
}

} // namespace kerf
