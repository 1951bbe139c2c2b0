// The limits by which a user's CI notices a regression.

#include "Folding.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace kerf {

/// Rounded sizes may look equal, so the exact one is given too.
static std::string describeExcess(double bytes, int64_t limit, StringRef flag) {
  return formatBytes(bytes) + " (" + std::to_string(static_cast<int64_t>(std::ceil(bytes))) +
         " bytes), which is " + formatBytes(std::ceil(bytes - limit)) + " more than the " +
         formatBytes(limit) + " that " + flag.str() + " allows";
}

Status checkLimits(const Report &report, std::optional<int64_t> maxMemory,
                   std::optional<int64_t> maxBytesSent) {
  if (const MemoryReport &memory = report.memory; maxMemory && memory.total > *maxMemory) {
    const auto *most = llvm::max_element(memory.atPeak);
    const auto category = static_cast<BufferCategory>(most - memory.atPeak.begin());
    return Error{"a rank's memory is " + describeExcess(memory.total, *maxMemory, "--max-memory"),
                 memory.workspaces > *most
                     ? "the largest part is " + formatBytes(memory.workspaces) +
                           " for cuBLASLt, cuDNN and NCCL; a cluster's 'communicator_gib' and "
                           "'peer_gib' set NCCL's, and its 'most_cudnn_gib' limits cuDNN's"
                     : "the largest part is " + formatBytes(*most) + " of " +
                           nameOf(category).str() +
                           "; --auto searches for a plan within the limit"};
  }
  if (maxBytesSent && report.bytesSentPerRank > *maxBytesSent) {
    const std::vector<CollectiveReport> rows = foldCollectives(report.collectives);
    const CollectiveReport &most =
        *std::ranges::max_element(rows, {}, &CollectiveReport::bytesSent);
    return Error{"a rank sends " +
                     describeExcess(report.bytesSentPerRank, *maxBytesSent, "--max-bytes-sent"),
                 "the largest part is " + formatBytes(most.bytesSent) + " for the " + most.kind +
                     " over " + llvm::join(most.axes, ", ") + " in " + quote(most.source) +
                     ", because " + most.why};
  }
  return {};
}

} // namespace kerf
