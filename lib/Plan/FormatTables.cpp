// The report as people read it.

#include "FormatEstimates.h"
#include "FormatFields.h"
#include "FormatTimeline.h"

#include "kerf/Plan/Report.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf {

static std::string section(const Table &own) {
  return "\n" + formatLine(own.title) + formatTable(own.rows, own.align);
}

static Row describe(const TensorReport &tensor) {
  if (!tensor.tiedTo.empty())
    return {tensor.name, formatShape(tensor.shape), formatLayout(tensor.layout), "",
            "tied to " + tensor.tiedTo};
  return {tensor.name, formatShape(tensor.shape), formatLayout(tensor.layout),
          formatBytes(tensor.bytesPerRank), describeChoice(tensor)};
}

static void addTensors(std::vector<Row> &rows, const std::vector<TensorReport> &tensors,
                       const std::string &suffix) {
  for (const auto &[tensor, count] : foldTensors(tensors)) {
    rows.push_back(describe(tensor));
    rows.back()[0] += formatRepeats(count) + suffix;
  }
}

static std::string formatCollectives(const std::vector<CollectiveReport> &collectives) {
  if (collectives.empty())
    return "  None: the ranks do not communicate.\n";
  std::vector<Row> rows{{"kind", "over", "calls", "sent", "est. wait", "source"}};
  for (const CollectiveReport &row : collectives) {
    rows.push_back({row.kind, llvm::join(row.axes, ", "), std::to_string(row.count),
                    formatBytes(row.bytesSent), formatSeconds(row.exposedSeconds), row.source});
    rows.push_back({"  because " + row.why});
  }
  return formatTable(rows, "llrrrl");
}

static std::string formatPipeline(const PipelineReport &pipeline) {
  const Schedule &schedule = pipeline.schedule;
  std::vector<Row> rows{{"rank", "stages", "beginning at", "parameters", "sent", "arena"}};
  for (auto [rank, figures] : llvm::enumerate(pipeline.ranks)) {
    Row starts;
    for (size_t stage : schedule.stagesOf(rank))
      starts.push_back(stage == 0                            ? "(inputs)"
                       : stage > pipeline.splitPoints.size() ? ""
                                                             : pipeline.splitPoints[stage - 1]);
    rows.push_back({std::to_string(rank), formatList(schedule.stagesOf(rank)),
                    llvm::join(starts, ", "), formatBytes(figures.parameterBytesPerRank),
                    formatBytes(figures.bytesSentPerRank), formatBytes(figures.peakBytesPerRank)});
  }
  return llvm::formatv("\nPipeline: {0} stages, {1} microbatch{2}, an estimated bubble of {3:P1}\n",
                       schedule.numStages(), schedule.numMicrobatches(),
                       schedule.numMicrobatches() == 1 ? "" : "es",
                       pipeline.timeline.bubbleFraction)
             .str() +
         formatTimeline(schedule, pipeline.timeline) + "\n" + formatTable(rows, "lllrrr");
}

static std::string formatCollectives(const Report &report) {
  if (!report.pipeline)
    return "\nCollectives\n" + formatCollectives(foldCollectives(report.collectives));
  std::string text;
  for (const auto &[ranks, collectives] : foldRanks(*report.pipeline))
    text += std::string("\nCollectives of pp rank") + (ranks.size() == 1 ? " " : "s ") +
            formatList(ranks) + "\n" + formatCollectives(collectives);
  return text;
}

std::string formatTables(const Report &report) {
  std::vector<Row> tensors{{"tensor", "shape", "layout", "per rank", "chosen by"}};
  addTensors(tensors, report.inputs, " (input)");
  addTensors(tensors, report.parameters, "");
  addTensors(tensors, report.outputs, " (output)");

  std::vector<Row> totals{{"sent", formatBytes(report.bytesSentPerRank)},
                          {"matmuls", formatFlops(report.matmulFlopsPerRank)},
                          {"parameters", formatBytes(report.parameterBytesPerRank)},
                          {"arena", formatBytes(report.peakBytesPerRank)}};

  return "Mesh: " + formatMesh(report) + "\n\nLayouts\n" + formatTable(tensors, "lllrl") +
         formatCollectives(report) +
         (report.pipeline ? formatPipeline(*report.pipeline) + "\nOn the rank where each is largest"
                          : "\nPer rank") +
         ", for one " + (report.trains ? "training step\n" : "forward pass\n") +
         formatTable(totals, "lr") + section(memoryTable(report)) + section(largestTable(report)) +
         section(timeTable(report)) + (report.search ? section(searchTable(report)) : "");
}

} // namespace kerf
