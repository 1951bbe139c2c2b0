// What a compiled program holds, sends and computes. docs/commands.md describes the JSON.

#ifndef KERF_PLAN_REPORT_H
#define KERF_PLAN_REPORT_H

#include "kerf/Layout/Schedule.h"
#include "kerf/Passes/CompileOptions.h"
#include "kerf/Plan/Cluster.h"
#include "kerf/Runtime/Run.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace kerf {

/// For each dimension, the names of the axes that split it, major first.
using NamedLayout = std::vector<std::vector<std::string>>;

/// A tensor, under the name and with the shape that its file gives it.
struct TensorReport {
  std::string name;
  std::vector<int64_t> shape;
  NamedLayout layout;
  std::string tiedTo;   ///< The first name of its tied group, if this is a later one.
  std::string chosenBy; ///< Empty if the tensor is replicated and nobody asked for that.
  std::string detail;   ///< How it is cut, if a rank's share is not one block of the tensor.
  int64_t bytesPerRank = 0;
  std::vector<int64_t> stages; ///< In a pipeline, those that hold a weight.
  std::vector<int64_t> pieces; ///< Into how many the layout cuts each dimension.
};

struct CollectiveReport {
  std::string kind;
  std::vector<std::string> axes;
  int64_t count = 0;
  double bytesSent = 0; ///< By one rank, over all `count` calls.
  std::string source;
  std::string why;
  /// Estimates, over all calls: how long they take, and how long the rank waits for them.
  double seconds = 0, exposedSeconds = 0;
};

/// What a buffer is for.
enum class BufferCategory { Parameters, Gradients, OptimizerState, Activations, Communication };
constexpr size_t numBufferCategories = 5;
/// "optimizer state"
StringRef nameOf(BufferCategory category);

/// Bytes for each `BufferCategory`.
using CategoryBytes = std::array<int64_t, numBufferCategories>;

/// Tensors that differ only in a layer's number or in their microbatch.
struct LiveTensors {
  std::string name; ///< The tensor's own, or the module path of the op that makes it.
  BufferCategory category = BufferCategory::Activations;
  int64_t count = 0, bytesEach = 0;
};

/// One rank's memory. `atPeak`, `gaps` and `workspaces` add up to `total`.
struct MemoryReport {
  CategoryBytes atPeak = {}; ///< When most is alive.
  int64_t gaps = 0;          ///< The part of the arena that holds nothing then.
  int64_t workspaces = 0;    ///< What cuBLASLt, cuDNN and NCCL allocate beside the arena.
  int64_t total = 0;
  std::string peakIn;               ///< The module that runs then.
  std::vector<LiveTensors> largest; ///< Of those alive then, by the bytes of all `count`.
  /// For equal slices of the estimated step, what is alive at the fullest moment of each.
  std::vector<CategoryBytes> overStep;
};

/// An estimate of where one rank's step goes, in seconds. The parts add up to the step.
struct TimeReport {
  double matmuls = 0, attention = 0, otherKernels = 0;
  double exposedCommunication = 0;
  double idle = 0; ///< Waiting for other stages, and for their messages.
};

/// For one forward pass, or one training step.
struct RankCosts {
  std::vector<CollectiveReport> collectives;
  double bytesSentPerRank = 0;
  double matmulFlopsPerRank = 0;
  int64_t parameterBytesPerRank = 0;
  int64_t peakBytesPerRank = 0; ///< The arena.
  MemoryReport memory;
  TimeReport time;
};

struct PipelineReport {
  Schedule schedule;
  std::vector<std::string> splitPoints;
  Timeline timeline;            ///< Simulated, so its times are estimates and have no unit.
  std::vector<RankCosts> ranks; ///< Of `pp`.
  Timeline onCluster;           ///< In estimated seconds, with the messages and the optimizer.
};

/// A plan that a search has compiled, and that fits.
struct Finalist {
  CompileOptions options;
  double estimatedStepSeconds = 0;
  int64_t memoryBytes = 0;
  double bytesSent = 0;
};

struct SearchReport {
  int64_t candidates = 0, compiled = 0;
  std::vector<Finalist> best; ///< At most five, the fastest first.
};

/// Each figure is that of the rank where it is largest. The collectives are those of the rank that
/// sends most, and the time is that of the rank that idles least.
struct Report : RankCosts {
  bool trains = false;
  std::vector<std::pair<std::string, int64_t>> mesh;
  std::vector<TensorReport> inputs, parameters, outputs;
  std::optional<PipelineReport> pipeline;
  Cluster cluster; ///< That the estimates are for.
  double estimatedStepSeconds = 0;
  std::optional<SearchReport> search;
  double importSeconds = 0, partitionSeconds = 0, totalSeconds = 0;
  std::optional<rt::Measured> measured;
};

/// Fills in the mesh and the tensors, from a module that holds the per-rank function.
void reportLayouts(ModuleOp module, Report &report);

/// Fills in the collectives, the totals and the estimates, from a module that holds the exec
/// program.
Status reportProgram(ModuleOp module, Report &report, const Cluster &cluster = Cluster::usual());

/// An error, which names the largest part, if a rank's `MemoryReport::total` or its bytes sent are
/// over a limit.
Status checkLimits(const Report &report, std::optional<int64_t> maxMemory,
                   std::optional<int64_t> maxBytesSent);

std::string formatJson(const Report &report);

/// Tables for a terminal. Rows that differ only in a layer's number are folded into one.
std::string formatTables(const Report &report);

/// One page that needs no other file, with pictures. `title` names the model.
std::string formatHtml(const Report &report, StringRef title);

} // namespace kerf

#endif // KERF_PLAN_REPORT_H
