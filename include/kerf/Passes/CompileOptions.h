// What a compile is asked for, and the table through which users ask for it.

#ifndef KERF_PASSES_COMPILEOPTIONS_H
#define KERF_PASSES_COMPILEOPTIONS_H

#include "kerf/Layout/OptionFields.h"
#include "kerf/Layout/Schedule.h"
#include "kerf/Support/Option.h"

#include <map>

namespace kerf {

enum class Precision { F32, BF16, Model };
inline ChoiceNames<Precision> choicesOf(Precision) {
  return {{Precision::F32, "f32"}, {Precision::BF16, "bf16"}, {Precision::Model, "model"}};
}

/// What the backward pass computes again, in place of keeping it (rematerialization).
enum class Recompute {
  /// Only norms with their gains, and elementwise values that the forward pass does not store.
  None,
  Selective, ///< Also softmaxes and activations: all but products, lookups and reductions.
  Full,      ///< All but what enters the block.
  Auto,      ///< Tensor by tensor, what takes least time to bring the plan within its memory.
};
inline ChoiceNames<Recompute> choicesOf(Recompute) {
  using enum Recompute;
  return {{None, "none"}, {Selective, "selective"}, {Full, "full"}, {Auto, "auto"}};
}

/// Whether fsdp frees a block's weights after the forward pass, and gathers them again.
enum class ReshardAfterForward { Always, Never, Auto };
inline ChoiceNames<ReshardAfterForward> choicesOf(ReshardAfterForward) {
  using enum ReshardAfterForward;
  return {{Always, "always"}, {Never, "never"}, {Auto, "auto"}};
}

struct CompileOptions {
  Mesh mesh;             ///< With no axes, the module's own mesh, or else one rank.
  std::string layoutMap; ///< The path of a file, or empty.
  Precision precision = Precision::Model;
  bool sequenceParallel = false;

  std::string backend = "default";
  std::map<std::string, std::string> backendOptions;

  /// These three matter only if the mesh has `pp`.
  std::string schedule;                 ///< A name, a JSON file, or empty for "1f1b".
  std::vector<std::string> splitPoints; ///< Module paths. With none, the stages are balanced.
  int64_t stagesPerRank = 0;            ///< 0 is 2 for "interleaved", and otherwise 1.
  /// For training and for pipelines. 0 is the size of `pp`, or 1.
  int64_t microbatches = 0;

  /// The program is a training step. The options below matter only then.
  bool train = false;
  /// It only gives that step's loss: with the weights as training holds them, and with no dropout,
  /// no backward pass and no update.
  bool evaluates = false;
  Recompute recompute = Recompute::None;
  /// For `Auto`, from 0 for `None` to 1 for `Full`. `planModel` finds it, and no user sets it.
  double recomputedShare = -1;
  ReshardAfterForward reshardAfterForward = ReshardAfterForward::Auto;
  /// Patterns (RE2) for the whole names of parameters that are not trained, or not decayed.
  std::string freeze, noDecay;
  double routerBiasRate = 0;
  std::string optimizer = "adamw"; ///< A name of kerf/Passes/Optimizer.h.
  bool shardOptimizer = false; ///< `dp` splits the master weights and their state, as in ZeRO-1.

  /// The program is a one-token step over a cache of keys and values, or else, if it `prefills`,
  /// the step that fills that cache from a chunk of each prompt. The next options matter only then.
  bool decode = false, prefills = false;
  static constexpr int64_t usualChunk = 256;
  int64_t prefillChunk = 0; ///< 0 is `usualChunk`.
  /// By default 1 if `topK` or `topP` is set, and otherwise 0, which chooses the likeliest token.
  double temperature = -1;
  int64_t topK = 0;
  double topP = 1;

  /// A pattern (RE2) for the whole paths of the modules whose tensors each step describes.
  std::string statsModules;
  bool stopOnNan = false; ///< A NaN in a result is an error that names the first op with one.

  /// For a model in MLIR: the function to compile, and a pattern (RE2) for the whole names of the
  /// arguments that are weights.
  std::string entry, parameters;
};

inline OptionTable optionRows(CompileOptions &o) {
  using enum Option::Scope;
  using enum Option::Trait;
  constexpr int64_t maxMicrobatches = 1 << 16;
  return {
      {"--mesh", "AXES", meshHelp(), meshField(o.mesh), General, Searched},
      {"--layout-map", "FILE",
       R"(JSON from name or pattern to layout, such as {".*fc1.weight": ["model", null]})",
       pathField(o.layoutMap)},
      {"--backend", "NAME", "The parallel policy: default, nanotron, or a plugin's (default)",
       nameField(o.backend, "the name of a backend"), General, OfBackend},
      {"--backend-option", "KEY=VALUE", "An option of the backend. May be given several times",
       mapField(o.backendOptions), General, OfBackend | Repeats},
      {"--sequence-parallel", "", "Between tp layers, split activations on the sequence",
       switchField(o.sequenceParallel), General, Searched},
      {"--microbatches", "N",
       "Work through the batch in N parts, in a pipeline or in training (the size of pp, or 1)",
       countField(o.microbatches, 1, maxMicrobatches), General, Searched},
      {"--schedule", "NAME",
       "Of a pipeline: gpipe, 1f1b, interleaved, zero-bubble, or a FILE.json with a table (1f1b)",
       scheduleField(o.schedule), General, Searched},
      {"--split-points", "A,B", "Module paths that each begin a stage (balanced by cost)",
       listField(o.splitPoints, "module paths, such as model.layers.8,model.layers.16")},
      {"--stages-per-rank", "N", "Of a pipeline (2 if it is interleaved, and otherwise 1)",
       countField(o.stagesPerRank, 1, Schedule::maxStages), General, Searched},
      {"--precision", "TYPE", "f32, bf16 with f32 accumulation, or model for its own (model)",
       choiceField(o.precision), General, Recorded | PreProcesses},
      {"--entry", "NAME", "In MLIR, the function to compile (main, or the only public one)",
       nameField(o.entry, "the name of a function"), General, Recorded | PreProcesses},
      {"--parameters", "PATTERN", "In MLIR, the arguments whose whole name matches are weights",
       patternField(o.parameters, /*clears=*/true), General, Recorded | PreProcesses},
      {"--stats-modules", "PATTERN",
       "Have each step describe the inputs, outputs, weights and gradients of the modules whose "
       "whole path matches, for --stats (all, if that is given)",
       patternField(o.statsModules, /*clears=*/false)},
      {"--stop-on-nan", "", "Fail at a NaN in a result, and name the first op that gave one",
       switchField(o.stopOnNan)},

      {"--decode", "", "A step that generates one token, with --seq-len positions in its cache",
       switchField(o.decode), OneRun, PreProcesses},
      {"--prefill-chunk", "N", "Fill the cache from so many tokens of each prompt at a time (256)",
       countField(o.prefillChunk, 1, 1 << 20), OneRun, Decodes},
      {"--temperature", "X",
       "Sample, from the logits over X (1 with the next two, and otherwise 0, for the likeliest)",
       realField(
           {&o.temperature}, [](double x) { return x >= 0; }, "a number that is not negative"),
       OneRun, Decodes},
      {"--top-k", "N", "Sample among the N likeliest tokens (all)",
       countField(o.topK, 0, INT32_MAX), OneRun, Decodes},
      {"--top-p", "X", "And among the fewest of those that have the probability X (1)",
       realField(
           {&o.topP}, [](double x) { return x > 0 && x <= 1; }, "a number above 0 and at most 1"),
       OneRun, Decodes},

      {"--train", "", "A training step, in place of a forward pass", switchField(o.train), OneRun,
       PreProcesses},
      {"--recompute", "MODE",
       "Compute activations again in the backward pass: none, selective, full, or auto for as "
       "few as will fit --max-memory or the cluster (none)",
       choiceField(o.recompute), Training, Searched},
      {"--reshard-after-forward", "WHEN",
       "Whether fsdp gathers a block again for the backward pass: always, never or auto (auto)",
       choiceField(o.reshardAfterForward), Training, Searched},
      {"--optimizer", "NAME", "adamw, sgd, muon for the layers' matrices, or a plugin's (adamw)",
       nameField(o.optimizer, "the name of an optimizer"), Training, Recorded},
      {"--shard-optimizer", "", "Split the master weights and the optimizer's state over dp",
       switchField(o.shardOptimizer), Training},
      {"--freeze", "PATTERN", "Do not train the parameters whose whole name matches",
       patternField(o.freeze, /*clears=*/true), Training, Recorded},
      {"--no-decay", "PATTERN", "Do not decay the parameters whose whole name matches",
       patternField(o.noDecay, /*clears=*/true), Training, Recorded},
      {"--router-bias-rate", "X",
       "Move each router's bias by X a step, to even out its experts' loads (0)",
       realField(
           {&o.routerBiasRate}, [](double rate) { return rate >= 0; },
           "a number that is not negative"),
       Training, Recorded},
  };
}

/// How the layers that `tp` splits communicate. A backend chooses this.
struct LayerCommunication {
  /// What completes the sum of a row-parallel layer or an embedding. After a reduce-scatter,
  /// activations stay split on the sequence, and the next column-parallel layer gathers them.
  enum class Row { AllReduce, ReduceScatter } row = Row::AllReduce;
  /// How the backward pass of a column-parallel layer comes by the input that it gathered.
  enum class Column { KeepsInput, GathersAgain } column = Column::KeepsInput;
  /// A table is split as the solver finds cheapest, or always by its rows.
  enum class Embedding { Cheapest, ByRows } embedding = Embedding::Cheapest;
  /// The cross-entropy sends three numbers for each token, or gathers the logits.
  enum class Loss { Sharded, Gathered } loss = Loss::Sharded;
  /// An all-gather or a reduce-scatter beside a matmul is cut into so many, which overlap it.
  int64_t pieces = 1;

  /// The default backend's.
  static LayerCommunication of(const CompileOptions &options) {
    return {.row = options.sequenceParallel ? Row::ReduceScatter : Row::AllReduce};
  }
};

} // namespace kerf

#endif // KERF_PASSES_COMPILEOPTIONS_H
