// Each layer adds the same time, memory and traffic, so two samples give a straight line. Nothing
// here knows why a layer costs what it does: that is the compiler's business.

#include "Search/Scaling.h"

#include "Frames.h"

namespace kerf {

PlanCost PlanCost::of(const Report &report) {
  return {report.estimatedStepSeconds, double(report.memory.total), report.bytesSentPerRank};
}

PlanCost PlanCost::changedLike(const PlanCost &from, const PlanCost &to) const {
  PlanCost changed = *this;
  for (auto figure : {&PlanCost::seconds, &PlanCost::bytes, &PlanCost::sent})
    changed.*figure *= from.*figure > 0 ? to.*figure / from.*figure : 1;
  return changed;
}

/// A shallow model's peak may be in its loss, and a deep one's where the gradients are complete, so
/// the moments at which those two categories are largest are followed too.
static std::vector<double> findPeaks(const MemoryReport &memory) {
  std::vector<double> peaks{double(llvm::sum_of(memory.atPeak))};
  for (BufferCategory category : {BufferCategory::Activations, BufferCategory::Gradients})
    peaks.push_back(
        llvm::sum_of(std::ranges::max(memory.overStep, {}, [&](const CategoryBytes &alive) {
          return std::pair(alive[static_cast<size_t>(category)], llvm::sum_of(alive));
        })));
  return peaks;
}

/// A stage's tasks are in the order in which a microbatch meets them.
static void addFrames(exec::ProgramOp program, std::map<Phase, Sample::Run> &runs) {
  DenseMap<exec::BufferOp, std::pair<Phase, Phase>> uses;
  for (exec::TaskOp task : program.getOps<exec::TaskOp>())
    if (const std::optional<Task> own = Task::parse(task.getName()))
      for (Operation &op : *task.getBody())
        for (exec::BufferOp buffer : llvm::filter_to_vector(buffersUsedBy(op), isInFrame))
          uses.try_emplace(buffer, own->phase, own->phase).first->second.second = own->phase;
  for (auto [buffer, phases] : uses) {
    runs[phases.first].kept += alignedBytes(buffer);
    runs[phases.second].freed += alignedBytes(buffer);
  }
}

Sample::Sample(ModuleOp program, const Report &report, double layers)
    : layers(layers), unscheduledSeconds(report.estimatedStepSeconds) {
  if (!report.pipeline) {
    ranks.push_back({.sent = report.bytesSentPerRank,
                     .overhead = double(report.memory.workspaces + report.memory.gaps),
                     .peaks = findPeaks(report.memory)});
    return;
  }
  const PipelineReport &pipeline = *report.pipeline;
  for (auto [own, figures] : llvm::zip_equal(program.getOps<exec::ProgramOp>(), pipeline.ranks)) {
    Rank &rank = ranks.emplace_back();
    for (const CollectiveReport &row : figures.collectives) {
      const bool isMessage = row.kind == "send";
      (isMessage ? rank.handedOn : rank.sent) += row.bytesSent;
      if (isMessage)
        latency = std::max(latency, row.seconds / row.count);
    }
    rank.overhead = figures.memory.workspaces;
    rank.peaks = {double(figures.peakBytesPerRank - Frames(own).bytes())};
    addFrames(own, rank.runs);
  }
  for (const TimedAction &timed : pipeline.onCluster.actions)
    ranks[timed.rank].runs[timed.action.task.phase].seconds = timed.end - timed.start;
  auto seconds = [&](Task task) { return ranks[task.stage].runs[task.phase].seconds; };
  unscheduledSeconds -= pipeline.schedule.simulate(seconds, latency).length;
}

namespace {

/// A figure, by the number of layers.
struct Line {
  double fixed, perLayer;

  double at(double layers) const { return std::max(0.0, fixed + perLayer * layers); }
};

Line fit(const SamplePair &samples, function_ref<double(const Sample &)> figure) {
  const auto &[small, large] = samples;
  const double perLayer =
      std::max(0.0, (figure(large) - figure(small)) / (large.layers - small.layers));
  return {figure(large) - perLayer * large.layers, perLayer};
}

class Scaler {
public:
  explicit Scaler(ArrayRef<SamplePair> ofKinds) : ofKinds(ofKinds) {}

  /// A figure of the part `index` of `count`, which is a stage or a rank. Only the first and the
  /// last have more than layers. The others are like the last, which also receives its input.
  double ofPart(int64_t index, int64_t count, const LayerCounts &layers,
                function_ref<double(const Sample::Rank &)> figure) const {
    return mix(layers, [&](const SamplePair &samples) {
      const Line line = fit(samples, [&](const Sample &sample) {
        return figure(index == 0 ? sample.ranks.front() : sample.ranks.back());
      });
      return index == 0 || index == count - 1 ? line.at(layers.sum())
                                              : line.perLayer * layers.sum();
    });
  }

  double bytesOfRank(int64_t rank, int64_t ranks, const LayerCounts &layers) const {
    double peak = 0;
    for (size_t moment : llvm::seq(ofKinds[0][1].ranks[0].peaks.size()))
      peak = std::max(peak, ofPart(rank, ranks, layers,
                                   [&](const Sample::Rank &own) { return own.peaks[moment]; }));
    return peak + mix(layers, [](const SamplePair &own) { return own[1].ranks[0].overhead; });
  }

  double unscheduledSeconds(const LayerCounts &layers) const {
    return mix(layers, [&](const SamplePair &samples) {
      return fit(samples, std::mem_fn(&Sample::unscheduledSeconds)).at(layers.sum());
    });
  }

private:
  /// The mean of what a figure would be if all the layers were of one kind.
  double mix(const LayerCounts &layers, function_ref<double(const SamplePair &)> ifAllAre) const {
    if (layers.sum() == 0)
      return ifAllAre(ofKinds[0]);
    double mean = 0;
    for (auto [kind, samples] : llvm::enumerate(ofKinds))
      mean += layers[kind] / layers.sum() * ifAllAre(samples);
    return mean;
  }

  ArrayRef<SamplePair> ofKinds;
};

} // namespace

PlanCost scaleToLayers(ArrayRef<SamplePair> ofKinds, const LayerCounts &layers) {
  const Scaler scaler(ofKinds);
  return {scaler.unscheduledSeconds(layers), scaler.bytesOfRank(0, 1, layers),
          scaler.ofPart(0, 1, layers, std::mem_fn(&Sample::Rank::sent))};
}

PlanCost scaleToPipeline(ArrayRef<SamplePair> ofKinds, const Schedule &schedule,
                         ArrayRef<LayerCounts> layers) {
  const Scaler scaler(ofKinds);
  const Sample &large = ofKinds[0][1];
  const int64_t stages = schedule.numStages(), ranks = schedule.numRanks();
  auto ofTask = [&](Task task, double Sample::Run::*figure) {
    return scaler.ofPart(task.stage, stages, layers[task.stage], [&](const Sample::Rank &rank) {
      auto run = rank.runs.find(task.phase);
      return run == rank.runs.end() ? 0 : run->second.*figure;
    });
  };

  PlanCost cost;
  double unscheduled = 0;
  for (auto [rank, row] : llvm::enumerate(schedule.rows())) {
    double held = 0, mostHeld = 0;
    for (Action action : row) {
      mostHeld = std::max(mostHeld, held += ofTask(action.task, &Sample::Run::kept));
      held -= ofTask(action.task, &Sample::Run::freed);
    }
    LayerCounts own(0.0, ofKinds.size());
    double handedOn = 0;
    for (int64_t stage : schedule.stagesOf(rank)) {
      own += layers[stage];
      handedOn += (stage + 1 < stages) * large.ranks.front().handedOn +
                  (stage > 0) * large.ranks.back().handedOn;
    }
    unscheduled = std::max(unscheduled, scaler.unscheduledSeconds(own));
    cost.bytes = std::max(cost.bytes, scaler.bytesOfRank(rank, ranks, own) + mostHeld);
    cost.sent = std::max(
        cost.sent, scaler.ofPart(rank, ranks, own, std::mem_fn(&Sample::Rank::sent)) + handedOn);
  }
  auto seconds = [&](Task task) { return ofTask(task, &Sample::Run::seconds); };
  cost.seconds = schedule.simulate(seconds, large.latency).length + unscheduled;
  return cost;
}

} // namespace kerf
