// The figures of a plan, read off the program that will run.

#include "Estimate/Memory.h"
#include "Estimate/PeerBuffers.h"
#include "Estimate/Simulate.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Plan/Report.h"
#include "kerf/Runtime/AttentionCalls.h"
#include "kerf/Support/Table.h"
#include "kerf/Target/Program.h"

#include <map>
#include <set>

namespace kerf {
namespace {

class Tally {
public:
  Tally(exec::ProgramOp program, const RankTimes &times) : layouts(program), times(times) {
    figures.time = times.time;
    figures.peakBytesPerRank = *program.getArena();
    int64_t rounds = 1;
    for (Operation &op : *program.getBody()) {
      if (auto repeat = dyn_cast<exec::RepeatOp>(op))
        rounds = repeat.getCount();
      add(&op, rounds = isa<exec::EndRepeatOp>(op) ? 1 : rounds);
    }
  }

  RankCosts figures;

private:
  void add(Operation *op, int64_t runs) {
    figures.matmulFlopsPerRank += exec::matmulFlops(op) * runs;
    TypeSwitch<Operation *>(op)
        .Case([&](exec::TaskOp task) {
          const int64_t own = task->getResult(0).getNumUses();
          for (Operation &inner : *task.getBody())
            add(&inner, own);
        })
        .Case([&](exec::BufferOp buffer) {
          if (buffer.getRole() == exec::BufferRole::Parameter)
            figures.parameterBytesPerRank += buffer.getBytes();
        })
        .Case([&](exec::CollectiveOp collective) { addCollective(collective, runs); })
        .Case([&](exec::ExchangeOp exchange) {
          for (auto [index, sent] : llvm::enumerate(exchange.getSent()))
            addRow("send", *layouts.stageAxis(), scopeOf(sent.getDefiningOp()),
                   exchange.getWhy() ? cast<StringAttr>((*exchange.getWhy())[index]).getValue()
                                     : "",
                   runs, exec::bufferOf(sent).getBytes(), times.traffic.lookup({op, index}));
        });
  }

  void addCollective(exec::CollectiveOp op, int64_t runs) {
    const Axes axes = layouts.fromAttr(op.getAxes());
    addRow(stringifyEnum(op.getKind()), axes, scopeOf(op), op.getWhy().value_or(""), runs,
           bytesSent(op, numPieces(axes)), times.traffic.lookup({op, 0}));
  }

  void addRow(StringRef kind, ArrayRef<Axis> axes, OpScope scope, StringRef why, int64_t runs,
              double bytes, RankTimes::Traffic traffic) {
    CollectiveReport row{
        .kind = kind.str(), .source = formatModule(scope.label()), .why = why.str()};
    for (Axis axis : axes)
      row.axes.push_back(layouts.mesh().str(axis));
    auto [entry, isNew] = rows.try_emplace({row.kind, row.axes, row.source, row.why}, rows.size());
    if (isNew)
      figures.collectives.push_back(std::move(row));
    CollectiveReport &sum = figures.collectives[entry->second];
    sum.count += runs;
    sum.bytesSent += bytes * runs;
    sum.seconds += traffic.seconds * runs;
    sum.exposedSeconds += traffic.exposedSeconds * runs;
    figures.bytesSentPerRank += bytes * runs;
  }

  LayoutTable layouts;
  const RankTimes &times;
  std::map<std::tuple<std::string, std::vector<std::string>, std::string, std::string>, size_t>
      rows;
};

} // namespace

static PipelineReport describePipeline(ModuleOp module, Schedule schedule,
                                       std::vector<RankCosts> ranks) {
  std::map<std::string, double> work;
  for (exec::ProgramOp program : module.getOps<exec::ProgramOp>())
    for (exec::TaskOp task : program.getOps<exec::TaskOp>())
      work[task.getName().str()] = task.estimateWork();
  Timeline timeline = schedule.simulate([&](Task task) { return work[task.str()]; });
  std::vector<std::string> splitPoints;
  if (auto paths = module->getAttrOfType<ArrayAttr>(attr::splitPoints))
    for (StringRef path : paths.getAsValueRange<StringAttr>())
      splitPoints.push_back(path.str());
  return {std::move(schedule), std::move(splitPoints), std::move(timeline), std::move(ranks)};
}

/// Every rank joins the communicator of every group, also of those that only other stages use.
static int64_t workspacesOf(const rt::Program &program, const Costs &costs) {
  bool multiplies = false;
  int64_t forAttention = 0, forConvolutions = 0;
  std::set<rt::RankAxes> groups;
  auto add = [&](ArrayRef<rt::Instruction> instructions) {
    for (const rt::Instruction &instruction : instructions) {
      multiplies |= std::holds_alternative<rt::Matmul>(instruction.operation);
      if (std::holds_alternative<rt::Convolution>(instruction.operation))
        forConvolutions = rt::Convolution::maxWorkspaceBytes;
      if (const auto problem = rt::attention::problemOf(instruction))
        forAttention = std::max(
            forAttention, rt::attention::workspaceBytes(*problem, costs.cluster.mostCudnnBytes));
      if (const auto *collective = std::get_if<rt::Collective>(&instruction.operation))
        groups.insert(collective->group);
    }
  };
  for (const rt::Program &part : program.allParts()) {
    add(part.step);
    for (const rt::TaskBody &task : part.tasks)
      add(task.instructions);
  }
  return costs.workspaces(multiplies, std::ssize(groups)) + peerBuffersOf(program, costs) +
         forAttention + forConvolutions;
}

Status reportProgram(ModuleOp module, Report &report, const Cluster &cluster) {
  KERF_LET(program, buildProgram(module));
  report.trains = program.trains;

  const Costs costs(cluster);
  KERF_LET(simulation, simulate(module, costs));
  report.cluster = cluster;
  report.estimatedStepSeconds = simulation.timeline.length;

  const int64_t workspaces = workspacesOf(program, costs);
  std::vector<RankCosts> ranks;
  for (auto [source, times] : llvm::zip(module.getOps<exec::ProgramOp>(), simulation.ranks)) {
    ranks.push_back(Tally(source, times).figures);
    ranks.back().memory = reportMemory(source, times.ends, simulation.timeline.length, workspaces);
  }
  RankCosts &largest = report;
  largest = *std::ranges::max_element(ranks, {}, &RankCosts::bytesSentPerRank);
  for (const RankCosts &rank : ranks) {
    largest.matmulFlopsPerRank = std::max(largest.matmulFlopsPerRank, rank.matmulFlopsPerRank);
    largest.parameterBytesPerRank =
        std::max(largest.parameterBytesPerRank, rank.parameterBytesPerRank);
    largest.peakBytesPerRank = std::max(largest.peakBytesPerRank, rank.peakBytesPerRank);
  }
  largest.memory =
      std::ranges::max_element(ranks, {}, [](auto &rank) { return rank.memory.total; })->memory;
  largest.time =
      std::ranges::min_element(ranks, {}, [](auto &rank) { return rank.time.idle; })->time;
  if (std::optional<Schedule> schedule = scheduleOf(module)) {
    report.pipeline = describePipeline(module, std::move(*schedule), std::move(ranks));
    report.pipeline->onCluster = std::move(simulation.timeline);
  }
  return {};
}

} // namespace kerf
