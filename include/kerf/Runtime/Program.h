// A compiled program as the runtime sees it: one arena, where tensors enter and leave it, and a
// list of instructions. Every rank runs the same program, on either target, unless it is a
// pipeline: then each rank of `pp` runs one of its parts.
//
// Each `offset` counts bytes from the start of the arena. Strides count elements. A buffer starts
// at a multiple of `arenaAlignment`; a `Strided` may start anywhere inside one.

#ifndef KERF_RUNTIME_PROGRAM_H
#define KERF_RUNTIME_PROGRAM_H

#include "kerf/Formats/Binding.h"
#include "kerf/Formats/HuggingFace/Conventions.h"
#include "kerf/Runtime/Calls.h"
#include "kerf/Runtime/ProfileMetadata.h"
#include "kerf/Support/Result.h"

#include <functional>
#include <span>
#include <vector>

namespace kerf::rt {

constexpr int64_t arenaAlignment = 256;

/// Before a module's path, it names the output that counts the tokens of each of its experts.
constexpr const char *loadPrefix = "(load) ";
/// Before the name of a model's scalar output, it names the output that reports it in training.
constexpr const char *metricPrefix = "(metric) ";

/// Before the name of an evaluation's scalar, it names what that is a mean over. The two multiply
/// to a sum with a term for each example. A scalar that mixes its examples has no count.
constexpr const char *countPrefix = "(count) ";
/// The entry of a training program that gives only its loss and its metrics.
constexpr const char *evaluationEntry = "evaluate";

/// The names in a program that decodes. Its own step generates one token for each row.
namespace decoding {
/// The entry that fills the caches.
constexpr const char *prefillEntry = "prefill";
/// I64s of [batch, chunk]: that entry's inputs, and the step's state. A position of -1 is padding.
constexpr const char *tokens = "input_ids", *positions = "positions";
/// State of [batch, keptTokens]. The token that follows position p is in column p % keptTokens.
constexpr const char *chosen = "chosen";
constexpr int64_t keptTokens = 64;
/// What a step returns until it has a sampler.
constexpr const char *logits = "logits";
/// The attribute of the module that says how many positions there are.
constexpr const char *lengthAttribute = "decoding.length";
} // namespace decoding

/// The variables of a training program's settings, which are formulas (see Formula.h).
namespace setting {
constexpr const char *learningRate = "lr", *beta1 = "beta1", *beta2 = "beta2", *eps = "eps",
                     *labelSmoothing = "label_smoothing";
/// These have no value unless the user gives one, since each optimizer has its own defaults.
constexpr const char *momentum = "momentum", *weightDecay = "weight_decay";
constexpr const char *clipNorm = "clip_norm"; ///< Infinite for no clipping.
constexpr const char *step = "step";          ///< From 1.
constexpr const char *lossScale = "loss_scale";
/// No formula, but an I64: well-mixed bits of the seed and the step, from which dropout draws.
constexpr const char *randomKey = "random_key";
} // namespace setting

/// Bytes that are copied into the arena once.
struct Literal {
  int64_t offset;
  std::vector<uint8_t> bytes;
};

/// An I64 that is zero before a step. A kernel that meets an index outside [low, high) writes the
/// index there, and the run then fails. Zero is always inside.
struct IndexCheck {
  int64_t offset;
  int64_t low, high;
  std::string subject; ///< What holds the index, such as "input 'input_ids'".
  std::string source;  ///< The module that looks it up.
};

struct Instruction {
  Operation operation;
  std::string source; ///< Module path.
  std::optional<InstructionMetadata> notes = {};
  int64_t microbatch = 0; ///< Of its task, once the program is unrolled.
};

/// Instructions `first` up to `end` run `count` times. A collective is awaited on its own side of
/// each bound.
struct Loop {
  int64_t first, end, count;
};

/// Bytes of which each microbatch has its own, at `offset + shifts[microbatch]`.
struct Frame {
  int64_t offset, bytes;
  std::vector<int64_t> shifts;
};

/// A stage's forward or backward pass, as it is for microbatch 0. It awaits its own collectives,
/// which count from 0.
struct TaskBody {
  std::vector<Instruction> instructions;
  std::vector<Frame> frames; ///< Sorted, and apart from each other.
};

struct TaskRun {
  int64_t before; ///< The instruction of the step that it precedes.
  int64_t task, microbatch;
};

struct Program {
  std::vector<std::pair<std::string, int64_t>> mesh; ///< Outermost axis first.
  int64_t arenaBytes = 0;
  std::optional<int64_t> rankOffset; ///< Of an I64 that holds the rank's number.
  std::vector<Binding> bindings;
  std::vector<Literal> literals;
  std::vector<IndexCheck> checks;
  std::vector<std::string> kernels; ///< Names, in the order of the module's exec.kernel ops.
  /// May run any number of times: it never overwrites an input or a literal.
  std::vector<Instruction> step;
  std::optional<Loop> loop; ///< Over microbatches.
  /// The step updates the parameters and the state in place. Its inputs include the I64 "labels",
  /// unless the loss is the model's own, and its outputs include the F32 scalars "loss" and
  /// "grad_norm", the same on every rank.
  bool trains = false;
  /// How training saves: "kerf", or the name of a `CheckpointLayout`.
  std::string checkpointLayout = "kerf";
  /// Set if the model is a decoder that was built from a Hugging Face config.
  std::optional<Conventions> conventions;
  /// For a checkpoint to record: the training options that are compiled in, by flag, and the traits
  /// that tell this model from another with the same weights (see Recipe.h).
  std::vector<std::pair<std::string, std::string>> options = {}, identity = {};

  /// A pipeline has a part for each coordinate of `partAxis`. The bindings are all in the whole,
  /// whose arena is the largest part's. Its step, literals and checks are in the parts.
  std::vector<Program> parts;
  std::optional<RankAxis> partAxis;
  /// Only a part has tasks, and they run between the instructions of its step.
  std::vector<TaskBody> tasks;
  std::vector<TaskRun> runs;
  /// At `rankOffset + m * arenaAlignment`, each m below this has the rank's number plus m times the
  /// number of ranks.
  int64_t microbatches = 1;

  /// In a pipeline, each part has its own.
  std::optional<PlanMetadata> notes;
  std::optional<Statistics> statistics;

  /// Further entry points. Each has this program's mesh, arena and kernels, and binds its
  /// parameters and its state. Its constants, inputs and outputs last only until another entry
  /// runs.
  std::vector<Program> entries = {};
  std::string name = {}; ///< Of an entry.
  /// Once unrolled, the entries' instructions follow the program's own in `step`, from these
  /// places.
  std::vector<int64_t> entryStarts = {};
  int64_t cacheLength = 0; ///< The positions of a program that decodes. 0 for any other.

  /// Entries count from 1, and 0 is the program itself.
  const Program &entry(size_t number) const { return number == 0 ? *this : entries[number - 1]; }
  std::optional<size_t> findEntry(std::string_view wanted) const;
  /// Of an unrolled part.
  std::span<const Instruction> stepOf(size_t entry) const;

  int64_t numRanks() const;
  /// What `rank` runs: its part, or the program itself if it has none.
  const Program &partOf(int64_t rank) const;
  std::span<const Program> allParts() const;
};

/// Of all parts, tasks and entries.
void forEachInstruction(const Program &program,
                        const std::function<void(const Instruction &)> &visit);

/// Gives the formulas of the settings that IR of version 1 and tables before version 4 have names
/// for.
void upgradeSettings(Program &program);
/// Whether a setting of a training program has this variable.
bool readsSetting(const Program &program, std::string_view name);
/// Whether a training program's loss is the model's own, and not the one that kerf attaches.
inline bool hasOwnLoss(const Program &program) {
  return program.trains && !readsSetting(program, setting::labelSmoothing);
}

/// The groups that any rank communicates in, in an order that all agree on. The program is
/// unrolled.
std::vector<RankAxes> groupsOf(const Program &program);

/// The mesh axes of which `group` has all or a part.
std::vector<std::string> axisNames(const Program &program, const RankAxes &group);

/// The same program with no loop and no tasks, and with its collectives numbered again. Devices
/// take only these.
Program unroll(Program program);

/// Whether the mesh, the groups and the views make sense, and all that they address is inside the
/// arena. What a kernel does with its pointers is not known here.
Status verify(const Program &program);

/// The versioned JSON form that an emitted program carries.
std::string serialize(const Program &program);
Result<Program> deserialize(std::string_view text);

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROGRAM_H
