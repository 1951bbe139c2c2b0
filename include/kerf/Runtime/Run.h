// What a run reads, writes and reports, on either target.

#ifndef KERF_RUNTIME_RUN_H
#define KERF_RUNTIME_RUN_H

#include "kerf/Formats/TokenDType.h"
#include "kerf/Runtime/Launched.h"
#include "kerf/Runtime/Monitor.h"
#include "kerf/Support/Choice.h"
#include "kerf/Support/Result.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kerf::rt {

enum class LrSchedule { Constant, Cosine, Linear, WarmupStableDecay };
inline ChoiceNames<LrSchedule> choicesOf(LrSchedule) {
  using enum LrSchedule;
  return {
      {Constant, "constant"}, {Cosine, "cosine"}, {Linear, "linear"}, {WarmupStableDecay, "wsd"}};
}

enum class ProfileKinds { Kernel, Memory, Both };
inline ChoiceNames<ProfileKinds> choicesOf(ProfileKinds) {
  using enum ProfileKinds;
  return {{Kernel, "kernel"}, {Memory, "memory"}, {Both, "kernel,memory"}};
}

/// The hyper-parameters, as PyTorch defines them, and the learning rate over time.
struct Optimizer {
  double learningRate = 1e-3, beta1 = 0.9, beta2 = 0.999, eps = 1e-8;
  std::optional<double> weightDecay = {}, momentum = {}; ///< By default, the optimizer's own.
  double clipNorm = 0;                                   ///< 0 for no clipping.
  int64_t warmupSteps = 0;
  LrSchedule schedule = LrSchedule::Constant; ///< Any other falls to `minLearningRate`
  int64_t decaySteps = 0;                     ///< after this many steps. 0 is the run's `steps`.
  double minLearningRate = 0;
  int64_t cooldownSteps = 0; ///< In which `WarmupStableDecay` falls. 0 is a tenth of them.
};

/// What only a training program reads. None of it is compiled in.
struct TrainRequest {
  std::string data;
  std::optional<TokenDType> tokenType; ///< Without it, `data` must say what it is.
  int64_t steps = 0;                   ///< From the start of training, also after a resume.
  int64_t seed = -1;                   ///< If negative, the resumed checkpoint's, or else 0.
  Optimizer optimizer;
  double labelSmoothing = 0;
  std::string save, resume, saveGrads, metrics;
  int64_t saveEvery = 0;   ///< 0 saves only after the last step.
  std::string modelConfig; ///< A Hugging Face config, which checkpoints then carry.
  bool quiet = false;
  bool overwrite = false;        ///< `save` may hold a checkpoint that is not being resumed.
  bool resumeIfPresent = false;  ///< A checkpoint in `save` takes the place of `resume`.
  bool allowModelChange = false; ///< The resumed checkpoint may be another model's.
  /// The flags of the hyper-parameters that were set, if only to their defaults. A resumed run
  /// takes the others from its checkpoint, unless they differ from their defaults.
  std::vector<std::string> given = {};
  bool allowCopiedLabels = false;       ///< The model is meant to give back its input.
  std::optional<int64_t> eosToken = {}; ///< In a file of tokens, it ends a document.
  std::string evalData = {};            ///< Held out, and of the same kind as `data`.
  int64_t evalEvery = 0;                ///< 0 evaluates only after the last step.
};

/// What only a program that decodes reads.
struct GenerationRequest {
  int64_t newTokens = 0;
  std::string prompt;              ///< In place of the inputs, for a model whose tokens are bytes.
  std::vector<int64_t> stopTokens; ///< By default, those of the model's generation config.
  bool ignoresStops = false;
};

struct ProfileRequest {
  std::string folder; ///< Empty for no profile.
  ProfileKinds kinds = ProfileKinds::Both;
  ProfileWindow window;
};

struct RunRequest {
  std::string weights; ///< May be empty if the program has no parameters.
  std::string inputs;
  std::string outputs;
  int64_t repeat = 1;  ///< Steps to run, for timing. The outputs are those of the last.
  int64_t threads = 0; ///< CPU threads per rank. 0 shares the cores out.
  /// How long a rank waits for ranks in other processes before it gives up.
  double timeoutSeconds = 600;
  /// Set if this process is just one rank, and a launcher has started the others.
  std::optional<LaunchedRank> launched = {};

  /// Whether another process is rank 0, which prints, and writes the files that all ranks share.
  bool isRemote() const { return launched && launched->rank != 0; }
  TrainRequest train;
  ProfileRequest profile = {};
  StatisticsRequest statistics = {};
  bool tf32 = false; ///< On a GPU, f32 matmuls may round their operands to TF32.
  /// The model's own file or folder, if that is known. It gives the buffers that `weights` may
  /// leave out, and what an export needs.
  std::string model = {};
  GenerationRequest generation = {};
};

/// The figures of a run, on the rank where each is largest. The peak is the arena's planned size. A
/// rank in another process must hand over every field. Each list has at most `mostSteps` entries.
struct Measured {
  double bytesSentPerRank = 0; ///< In one step.
  int64_t peakBytesPerRank = 0;
  std::vector<double> stepSeconds;
  std::vector<double> losses,
      gradNorms;                       ///< In training: one for each step, the same on every rank.
  std::vector<double> evalLosses = {}; ///< One for each evaluation.
};

/// A resumed run takes fewer.
inline int64_t mostSteps(const RunRequest &request) {
  return request.train.steps > 0 ? request.train.steps
                                 : std::max(request.repeat, request.generation.newTokens);
}

} // namespace kerf::rt

#endif // KERF_RUNTIME_RUN_H
