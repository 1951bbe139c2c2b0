// The report as programs read it.

#include "FormatFields.h"

#include "kerf/Plan/Report.h"
#include "kerf/Plan/Search.h"

#include <cmath>

namespace kerf {

constexpr int reportVersion = 1;

/// A whole number is written without a fraction, so that it reads back as an integer.
static OrderedJson number(double value) {
  bool isWhole = value == std::floor(value) && value < 0x1p62;
  return isWhole ? OrderedJson(static_cast<int64_t>(value)) : OrderedJson(value);
}

static std::string dump(const OrderedJson &value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

/// An object or array with one entry to a line, so that two reports can be compared with diff.
static std::string block(const char *brackets, ArrayRef<std::string> lines, StringRef indent) {
  std::string text(1, brackets[0]);
  for (const std::string &line : lines)
    text += (&line == lines.begin() ? "\n  " : ",\n  ") + indent.str() + line;
  return text + (lines.empty() ? "" : "\n" + indent.str()) + brackets[1];
}

static std::string format(ArrayRef<TensorReport> tensors) {
  std::vector<std::string> lines;
  for (const TensorReport &tensor : tensors) {
    OrderedJson entry{{"shape", tensor.shape},
                      {"layout", tensor.layout},
                      {"bytes_per_rank", tensor.bytesPerRank}};
    for (auto [key, text] :
         {std::pair("tied_to", &tensor.tiedTo), std::pair("chosen_by", &tensor.chosenBy),
          std::pair("detail", &tensor.detail)})
      if (!text->empty())
        entry[key] = *text;
    if (!tensor.stages.empty())
      entry["stages"] = tensor.stages;
    lines.push_back(dump(tensor.name) + ": " + dump(entry));
  }
  return block("{}", lines, "  ");
}

static std::string format(ArrayRef<CollectiveReport> collectives, StringRef indent) {
  std::vector<std::string> lines;
  for (const CollectiveReport &row : collectives)
    lines.push_back(dump({{"kind", row.kind},
                          {"axes", row.axes},
                          {"count", row.count},
                          {"bytes_sent", number(row.bytesSent)},
                          {"source", row.source},
                          {"why", row.why},
                          {"estimated_seconds", row.seconds},
                          {"estimated_exposed_seconds", row.exposedSeconds}}));
  return block("[]", lines, indent);
}

static std::string member(const char *key, const std::string &text) {
  return dump(key) + ": " + text;
}

static std::string keyOf(BufferCategory category) {
  std::string key = nameOf(category).str();
  std::ranges::replace(key, ' ', '_');
  return key;
}

static std::string format(const MemoryReport &memory, const std::string &indent) {
  std::vector<std::string> lines{member("total", dump(memory.total))}, largest;
  for (auto [category, bytes] : llvm::enumerate(memory.atPeak))
    lines.push_back(member(keyOf(static_cast<BufferCategory>(category)).c_str(), dump(bytes)));
  for (const LiveTensors &row : memory.largest)
    largest.push_back(dump({{"name", row.name},
                            {"counts_as", keyOf(row.category)},
                            {"count", row.count},
                            {"bytes_each", row.bytesEach}}));
  llvm::append_values(lines, member("gaps", dump(memory.gaps)),
                      member("workspaces", dump(memory.workspaces)),
                      member("peak_in", dump(memory.peakIn)),
                      member("largest", block("[]", largest, indent + "  ")));
  return block("{}", lines, indent);
}

static std::string format(const SearchReport &search) {
  std::vector<std::string> best;
  for (const Finalist &finalist : search.best) {
    OrderedJson options = OrderedJson::object();
    addSearchedOptions(finalist.options, options);
    best.push_back(dump({{"options", options},
                         {"estimated_step_seconds", finalist.estimatedStepSeconds},
                         {"memory", finalist.memoryBytes}}));
  }
  return block("{}",
               {member("candidates", dump(search.candidates)),
                member("compiled", dump(search.compiled)),
                member("best", block("[]", best, "    "))},
               "  ");
}

static void addFigures(std::vector<std::string> &lines, const RankCosts &figures,
                       StringRef indent) {
  lines.push_back(member("collectives", format(figures.collectives, indent)));
  lines.push_back(member("bytes_sent_per_rank", dump(number(figures.bytesSentPerRank))));
  lines.push_back(member("matmul_flops_per_rank", dump(number(figures.matmulFlopsPerRank))));
  lines.push_back(member("parameter_bytes_per_rank", dump(figures.parameterBytesPerRank)));
  lines.push_back(member("peak_bytes_per_rank", dump(figures.peakBytesPerRank)));
  lines.push_back(member("memory", format(figures.memory, indent.str())));
  const TimeReport &time = figures.time;
  lines.push_back(
      member("estimated_seconds", dump({{"matmuls", time.matmuls},
                                        {"attention", time.attention},
                                        {"other_kernels", time.otherKernels},
                                        {"exposed_communication", time.exposedCommunication},
                                        {"idle", time.idle}})));
}

static std::string format(const PipelineReport &pipeline) {
  std::vector<std::string> table, ranks;
  for (const std::string &line : pipeline.schedule.lines())
    table.push_back(dump(line));
  for (auto [rank, figures] : llvm::enumerate(pipeline.ranks)) {
    std::vector<std::string> lines{member("stages", dump(pipeline.schedule.stagesOf(rank)))};
    addFigures(lines, figures, "        ");
    ranks.push_back(block("{}", lines, "      "));
  }
  return block("{}",
               {member("bubble_fraction", dump(pipeline.timeline.bubbleFraction)),
                member("microbatches", dump(pipeline.schedule.numMicrobatches())),
                member("split_points", dump(pipeline.splitPoints)),
                member("table", block("[]", table, "    ")),
                member("ranks", block("[]", ranks, "    "))},
               "  ");
}

std::string formatJson(const Report &report) {
  OrderedJson mesh = OrderedJson::object();
  for (const auto &[name, size] : report.mesh)
    mesh[name] = size;

  std::vector<std::string> lines;
  auto add = [&](const char *key, const std::string &text) { lines.push_back(member(key, text)); };
  add("version", dump(reportVersion));
  add("mesh", dump(mesh));
  add("inputs", format(report.inputs));
  add("parameters", format(report.parameters));
  add("outputs", format(report.outputs));
  addFigures(lines, report, "  ");
  add("cluster",
      dump({{"name", report.cluster.name}, {"usable_bytes", report.cluster.usableBytes()}}));
  add("fits", dump(report.memory.total <= report.cluster.usableBytes()));
  add("estimated_step_seconds", dump(report.estimatedStepSeconds));
  if (report.search)
    add("search", format(*report.search));
  if (report.pipeline)
    add("pipeline", format(*report.pipeline));
  add("seconds", dump({{"import", report.importSeconds},
                       {"partition", report.partitionSeconds},
                       {"total", report.totalSeconds}}));
  if (const auto &measured = report.measured)
    add("measured", dump({{"bytes_sent_per_rank", number(measured->bytesSentPerRank)},
                          {"peak_bytes_per_rank", measured->peakBytesPerRank},
                          {"step_seconds", measured->stepSeconds}}));
  if (report.measured && report.trains) {
    add("losses", dump(report.measured->losses));
    add("grad_norms", dump(report.measured->gradNorms));
    add("eval_losses", dump(report.measured->evalLosses));
  }
  return block("{}", lines, "") + "\n";
}

} // namespace kerf
