#include "FormatEstimates.h"

#include "FormatFields.h"

#include "kerf/Plan/Search.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf {

Table memoryTable(const Report &report) {
  const MemoryReport &memory = report.memory;
  Table table{"Memory: " + formatBytes(memory.total) + " " + formatFit(report), {}, "lr"};
  for (auto [category, bytes] : llvm::enumerate(memory.atPeak))
    if (bytes > 0)
      table.rows.push_back(
          {nameOf(static_cast<BufferCategory>(category)).str(), formatBytes(bytes)});
  table.rows.push_back({"gaps in the arena", formatBytes(memory.gaps)});
  table.rows.push_back({"library workspaces (estimated)", formatBytes(memory.workspaces)});
  return table;
}

Table largestTable(const Report &report) {
  Table table{"Largest tensors at the peak, which is in " + report.memory.peakIn,
              {{"tensor, or the module that makes it", "counts as", "each", "together"}},
              "llrr",
              true};
  for (const LiveTensors &row : report.memory.largest)
    table.rows.push_back({row.name + formatRepeats(row.count), nameOf(row.category).str(),
                          formatBytes(row.bytesEach), formatBytes(row.count * row.bytesEach)});
  return table;
}

Table timeTable(const Report &report) {
  const double step = report.estimatedStepSeconds;
  Table table{"Estimated time on " + report.cluster.name + ": " + formatSeconds(step) +
                  " for one " + (report.trains ? "training step" : "forward pass"),
              {},
              "lrr"};
  const TimeReport &time = report.time;
  for (auto [name, seconds] :
       {std::pair("matmuls", time.matmuls), std::pair("attention", time.attention),
        std::pair("other kernels", time.otherKernels),
        std::pair("waiting for collectives", time.exposedCommunication),
        std::pair("waiting for other stages", time.idle)})
    if (seconds > 0)
      table.rows.push_back({name, formatSeconds(seconds), llvm::formatv("{0:P0}", seconds / step)});
  return table;
}

Table searchTable(const Report &report) {
  const SearchReport &search = *report.search;
  Table table{llvm::formatv("Search: the best of {0} plan{1}, of which {2} {3} compiled",
                            search.candidates, search.candidates == 1 ? "" : "s", search.compiled,
                            search.compiled == 1 ? "was" : "were"),
              {{"", "est. step", "memory", "options"}},
              "rrrl",
              true};
  for (auto [place, finalist] : llvm::enumerate(search.best))
    table.rows.push_back({std::to_string(place + 1), formatSeconds(finalist.estimatedStepSeconds),
                          formatBytes(finalist.memoryBytes), formatFlags(finalist.options)});
  return table;
}

} // namespace kerf
