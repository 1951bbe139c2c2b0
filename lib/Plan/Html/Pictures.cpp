#include "Html/Pictures.h"

#include "Estimate/Costs.h"
#include "Folding.h"
#include "FormatFields.h"

#include "kerf/Support/Formatting.h"

namespace kerf::html {

/// Of the charts over time: the plot, and the room for labels to its left.
constexpr double plotWidth = 1000, margin = 70;

static Markup svg(double width, double height, StringRef label, const Markup &body) {
  return Markup(R"(<svg role="img" aria-label="{2}" width="{0:F0}" viewBox="0 0 {0:F0} {1:F0}">)"
                "{3}</svg>\n",
                width, height, label, body);
}

static Markup rectangle(double x, double y, double width, double height, StringRef style,
                        StringRef tip = "") {
  return Markup(
      R"(<rect x="{0:F1}" y="{1:F1}" width="{2:F1}" height="{3:F1}" class="{4}">{5}</rect>)", x, y,
      width, height, style, tip.empty() ? Markup() : Markup("<title>{0}</title>", tip));
}

static Markup label(double x, double y, StringRef anchor, StringRef text) {
  return Markup(R"(<text x="{0:F1}" y="{1:F1}" text-anchor="{2}">{3}</text>)", x, y, anchor, text);
}

static Markup legend(ArrayRef<std::pair<std::string, StringRef>> entries) {
  Markup items;
  for (const auto &[style, meaning] : entries)
    items += Markup(R"(<span><i class="{0}"></i>{1}</span>)", style, meaning);
  return Markup("<p class=\"legend\">{0}</p>\n", items);
}

static Markup timeAxis(double y, double seconds) {
  Markup ticks;
  for (int tick : llvm::seq(5))
    ticks += label(margin + plotWidth * tick / 4, y + 16,
                   tick == 0   ? "start"
                   : tick == 4 ? "end"
                               : "middle",
                   formatSeconds(seconds * tick / 4));
  return ticks;
}

/// A node is a column, or several if it has many devices.
static Markup drawAxis(const Report &report, StringRef name, rt::RankAxis axis, int64_t ranks) {
  constexpr int64_t maxDrawn = 1024, maxInColumn = 8, maxColumns = 32;
  const int64_t drawn = std::min(ranks, maxDrawn), perNode = report.cluster.devicesPerNode;
  const int64_t tall = std::min({perNode, maxInColumn, drawn});
  const bool isOneRow = drawn <= perNode && drawn <= maxInColumn;
  const double cell = drawn <= 64 ? 20 : 7, gap = 3;
  Markup cells;
  double width = 0, height = 0;
  for (int64_t rank : llvm::seq(drawn)) {
    const int64_t column = rank / perNode * llvm::divideCeil(perNode, tall) + rank % perNode / tall;
    const int64_t band = column / maxColumns, row = rank % perNode % tall;
    const double x = isOneRow ? rank * cell : column % maxColumns * (cell + gap);
    const double y = isOneRow ? 0 : band * (tall * cell + 2 * gap) + row * cell;
    const int64_t coordinate = rank / axis.stride % axis.size;
    cells +=
        Markup(R"~(<rect x="{0:F0}" y="{1:F0}" width="{2:F0}" height="{2:F0}" class="device" )~"
               R"~(fill="hsl({3} 55% 58%)"><title>rank {4}: {5} {6}</title></rect>)~",
               x, y, cell, (210 + 300 * coordinate / axis.size) % 360, rank, name, coordinate);
    width = std::max(width, x + cell);
    height = std::max(height, y + cell);
  }
  const bool crosses = Costs(report.cluster).spreadOf({axis}, ranks).crossesNodes();
  return Markup("<figure>{0}<figcaption><b>{1}={2}</b>, {3}{4}</figcaption></figure>\n",
                svg(width, height, "the ranks, by their coordinate on " + name.str(), cells), name,
                axis.size, crosses ? "across nodes" : "within a node",
                drawn < ranks ? "; the first " + std::to_string(drawn) + " ranks" : "");
}

Markup drawMesh(const Report &report) {
  const int64_t ranks = llvm::product_of(llvm::make_second_range(report.mesh));
  Markup figures;
  int64_t stride = ranks;
  for (const auto &[name, size] : report.mesh)
    figures += drawAxis(report, name, {stride /= size, size}, ranks);
  return figures;
}

/// The last dimension runs across, and all the others down.
static Markup drawTensor(const TensorReport &tensor) {
  constexpr double longest = 150, shortest = 12, finest = 1.5;
  auto plane = [](ArrayRef<int64_t> sizes) {
    return sizes.empty()
               ? std::pair(1.0, 1.0)
               : std::pair<double, double>(sizes.back(), llvm::product_of(sizes.drop_back(), 1.0));
  };
  const auto [columns, rows] = plane(tensor.shape);
  const auto [across, down] = plane(tensor.pieces);
  auto extent = [&](double size) {
    return std::max(shortest, longest * std::sqrt(size / std::max({columns, rows, 1.0})));
  };
  const double width = extent(columns), height = rows == 1 ? shortest : 0.7 * extent(rows);

  Markup body = rectangle(0, 0, width, height, "tensor"), cuts;
  for (int64_t cut = 1; cut < across && width / across >= finest; ++cut)
    cuts += Markup("M{0:F1} 0v{1:F1}", width * cut / across, height);
  for (int64_t cut = 1; cut < down && height / down >= finest; ++cut)
    cuts += Markup("M0 {0:F1}h{1:F1}", height * cut / down, width);
  body += Markup(R"(<path class="cut" d="{0}"/>)", cuts);
  body +=
      rectangle(0, 0, std::max(finest, width / across), std::max(finest, height / down), "shard");
  return svg(width, height, "the shards of " + tensor.name, body);
}

Markup drawShards(const Report &report) {
  Markup figures;
  for (const auto &[tensor, count] : foldTensors(report.parameters)) {
    const int64_t shards = llvm::product_of(tensor.pieces);
    figures += Markup(
        "<figure>{0}<figcaption><b>{1}</b>{2}<br>{3} {4}<br>{5}<br>{6}</figcaption></figure>\n",
        drawTensor(tensor), Markup::path(tensor.name), formatRepeats(count),
        formatShape(tensor.shape), formatLayout(tensor.layout),
        !tensor.tiedTo.empty() ? "tied to " + tensor.tiedTo
        : shards == 1 ? "whole, " + formatBytes(tensor.bytesPerRank)
                      : std::to_string(shards) + " shards of " + formatBytes(tensor.bytesPerRank),
        describeChoice(tensor));
  }
  return figures;
}

Markup drawMemory(const Report &report) {
  constexpr double height = 220, top = 16;
  constexpr BufferCategory stacked[] = {BufferCategory::Parameters, BufferCategory::OptimizerState,
                                        BufferCategory::Gradients, BufferCategory::Communication,
                                        BufferCategory::Activations};
  const MemoryReport &memory = report.memory;
  const double arena = std::max<int64_t>(memory.total - memory.workspaces, 1);
  const double usable = report.cluster.usableBytes() - memory.workspaces;
  // The limit is drawn only if that leaves the plot readable.
  const bool showsLimit = usable > 0 && usable < 3 * arena;
  const double most = std::max(arena, showsLimit ? usable : 0);
  auto yOf = [&](double bytes) { return top + height * (1 - bytes / most); };

  // Each area is drawn up from the floor, over those that are stacked on it.
  Markup body;
  std::vector<std::pair<std::string, StringRef>> entries;
  auto levels = llvm::map_to_vector(
      memory.overStep, [](const CategoryBytes &slice) -> double { return llvm::sum_of(slice); });
  for (BufferCategory category : llvm::reverse(stacked)) {
    const auto index = static_cast<size_t>(category);
    if (llvm::all_of(memory.overStep,
                     [&](const CategoryBytes &slice) { return slice[index] == 0; }))
      continue;
    Markup outline;
    for (auto [slice, level] : llvm::enumerate(levels)) {
      outline +=
          Markup("V{0:F1}H{1:F1}", yOf(level), margin + plotWidth * (slice + 1) / levels.size());
      level -= memory.overStep[slice][index];
    }
    entries.emplace_back("h" + std::to_string(index), nameOf(category));
    body += Markup(R"(<path class="{0}" d="M{1} {2}{3}V{2}Z"><title>{4}</title></path>)",
                   entries.back().first, margin, yOf(0), outline, nameOf(category));
  }
  for (int tick : llvm::seq(5))
    body += label(margin - 6, yOf(most * tick / 4) + 4, "end", formatBytes(most * tick / 4));
  auto mark = [&](double bytes, bool isLeft, const std::string &text) {
    body += Markup(R"(<path class="mark" d="M{0} {1:F1}h{2}"/>)", margin, yOf(bytes), plotWidth);
    body +=
        label(margin + (isLeft ? 4 : plotWidth), yOf(bytes) - 4, isLeft ? "start" : "end", text);
  };
  mark(arena, true, "the arena, " + formatBytes(arena));
  if (showsLimit)
    mark(usable, false, "the most that " + report.cluster.name + " leaves for it");
  body += timeAxis(yOf(0), report.estimatedStepSeconds);
  return Markup("{0}{1}", svg(margin + plotWidth, top + height + 22, "memory over the step", body),
                legend(entries));
}

Markup drawTimeline(const PipelineReport &pipeline) {
  constexpr double maxHeight = 480, narrowest = 1, maxBars = 20'000;
  const Timeline &timeline = pipeline.onCluster;
  const int64_t ranks = pipeline.schedule.numRanks();
  const double row = std::min(24.0, maxHeight / ranks), scale = plotWidth / timeline.length;
  const double least = std::max(narrowest, plotWidth * ranks / maxBars);

  Markup body = rectangle(margin, 0, plotWidth, row * ranks, "idle");
  std::vector<double> drawnTo(ranks);
  for (const auto &[action, rank, start, end] : timeline.actions) {
    // An action that is too short to see is drawn as a part of a later one.
    if (end * scale - drawnTo[rank] < least)
      continue;
    const double x = std::max(drawnTo[rank], std::min(start * scale, end * scale - least));
    const double width = (drawnTo[rank] = end * scale) - x;
    body += rectangle(
        margin + x, rank * row, width, row,
        std::string(width > 3 ? "action " : "") + static_cast<char>(action.task.phase),
        action.str() + ": " + formatSeconds(end - start) + " from " + formatSeconds(start));
    const std::string number = std::to_string(action.microbatch);
    if (row >= 14 && width >= 3 + 7.0 * number.size())
      body += label(margin + x + width / 2, (rank + 0.5) * row + 4, "middle", number);
  }
  for (int64_t rank = 0; rank < ranks; rank += static_cast<int64_t>(std::ceil(14 / row)))
    body += label(margin - 6, rank * row + std::max(10.0, row / 2 + 4), "end",
                  "rank " + std::to_string(rank));
  body += timeAxis(row * ranks, timeline.length);

  std::vector<std::pair<std::string, StringRef>> entries{{"F", "forward"}};
  for (Phase phase : pipeline.schedule.backwardPhases())
    entries.emplace_back(std::string(1, static_cast<char>(phase)),
                         phase == Phase::Backward ? "backward"
                         : phase == Phase::Inputs ? "backward for the inputs"
                                                  : "backward for the weights");
  entries.emplace_back("idle", "waiting, or work that is done once a step");
  return Markup("{0}{1}",
                svg(margin + plotWidth, row * ranks + 22, "the pipeline's timeline", body),
                legend(entries));
}

} // namespace kerf::html
