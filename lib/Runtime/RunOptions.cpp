#include "kerf/Runtime/RunOptions.h"

#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {
namespace {

constexpr int64_t maxSteps = 100'000'000, maxRepeat = 1'000'000;

OptionField steps(int64_t &field, int64_t least) { return countField(field, least, maxSteps); }
OptionField positive(double &field) {
  return realField({&field}, [](double x) { return x > 0; }, "a number above 0");
}
OptionField notNegative(double &field) {
  return realField({&field}, [](double x) { return x >= 0; }, "a number that is 0 or more");
}
bool isShare(double x) { return x >= 0 && x < 1; }
OptionField share(double &field) {
  return realField({&field}, isShare, "a number that is at least 0 and below 1");
}

/// Takes what a field of this `kind` takes, and may be left unset.
OptionField ifGiven(std::optional<double> &field, OptionField (*kind)(double &)) {
  auto set = [&field, kind](const OptionValue &value) -> Status {
    double number = 0;
    KERF_TRY(kind(number).set(value));
    field = number;
    return {};
  };
  return {set, [&field] { return field ? OrderedJson(*field) : OrderedJson(); }};
}

OptionField ranksField(std::vector<int64_t> &ranks) {
  auto set = [&ranks](const OptionValue &value) -> Status {
    constexpr int64_t maxRank = 1 << 20;
    ranks.clear();
    for (const std::string &entry : splitAtCommas(value.text() ? *value.text() : "")) {
      const size_t dash = entry.find('-');
      const Result<int64_t> low = OptionValue{entry.substr(0, dash)}.toInteger(0, maxRank);
      const Result<int64_t> high =
          dash == entry.npos ? low : OptionValue{entry.substr(dash + 1)}.toInteger(0, maxRank);
      if (!low.ok() || !high.ok() || *low > *high || std::ssize(ranks) > maxRank)
        return value.expected("ranks and ranges of them, such as 0,8-15");
      for (int64_t rank = *low; rank <= *high; ++rank)
        ranks.push_back(rank);
    }
    return {};
  };
  return {set, [&ranks] { return OrderedJson(ranks); }};
}

OptionField tokensField(std::vector<int64_t> &tokens) {
  auto set = [&tokens](const OptionValue &value) -> Status {
    tokens.clear();
    for (const std::string &entry : splitAtCommas(value.text() ? *value.text() : "")) {
      const Result<int64_t> token = OptionValue{entry}.toInteger(0, INT32_MAX);
      if (!token.ok())
        return value.expected("the ids of tokens, such as 2,13");
      tokens.push_back(*token);
    }
    return {};
  };
  return {set, [&tokens] { return OrderedJson(tokens); }};
}

} // namespace

OptionTable optionRows(RunRequest &request) {
  using enum Option::Scope;
  using enum Option::Trait;
  TrainRequest &train = request.train;
  Optimizer &optimizer = train.optimizer;
  OptionTable table = {
      {"--seed", "N", "For random inputs and weights, the order of the data, and dropout (0)",
       countField(train.seed, 0, INT64_MAX)},
      {"--timeout", "SECONDS", "How long a rank waits for ranks in other processes (600)",
       positive(request.timeoutSeconds)},
      {"--tf32", "", "On a GPU, run f32 matmuls on tensor cores, with operands rounded to TF32",
       switchField(request.tf32)},

      {"--weights", "FILE", "A .safetensors or .pt2 file, or a model's directory (the model's own)",
       pathField(request.weights), OneRun},
      {"--model", "MODEL",
       "The model that was compiled or trained, for the buffers, types and ties that --weights or "
       "an older checkpoint lacks",
       pathField(request.model), OneRun},
      {"--inputs", "FILE", "Safetensors, under the model's own names", pathField(request.inputs),
       OneForward},
      {"--outputs", "FILE", "Where to write the outputs, as safetensors",
       pathField(request.outputs), OneForward},
      {"--repeat", "N", "Run N times, to time the later steps (1)",
       countField(request.repeat, 1, maxRepeat), OneForward},

      {"--max-new-tokens", "N", "How many tokens to add to each prompt, unless it stops",
       countField(request.generation.newTokens, 1, maxRepeat), OneRun, Decodes},
      {"--prompt", "TEXT", "For a model whose tokens are bytes: continue this text, and print it",
       nameField(request.generation.prompt, "a text"), OneRun, Decodes},
      {"--stop-tokens", "LIST", "The ids that end a row (those of the model's generation config)",
       tokensField(request.generation.stopTokens), OneRun, Decodes},
      {"--ignore-eos", "", "Go on past the stop tokens",
       switchField(request.generation.ignoresStops), OneRun, Decodes},

      {"--data", "FILE",
       "One batch or a data set, as safetensors or a folder of them; or a file of tokens",
       pathField(train.data), OneTraining},
      {"--token-type", "TYPE",
       "For --data with no header: uint16, uint32, int32, int64, or uint8 for a text",
       choiceField(train.tokenType), OneTraining},
      {"--eos-token", "ID",
       "In a file of tokens, this one ends a document, and documents do not see each other",
       countField(train.eosToken, 0, INT64_MAX), Training, Recorded},
      {"--eval-data", "FILE", "Held-out data of the same kind, whose loss is reported",
       pathField(train.evalData), OneTraining},
      {"--eval-every", "N", "Evaluate after every Nth step, and not only after the last",
       steps(train.evalEvery, 1), OneTraining},
      {"--allow-copied-labels", "", "Train an export although the labels equal one of its inputs",
       switchField(train.allowCopiedLabels), OneTraining},
      {"--steps", "N", "The step to end with, counted from the start of training",
       steps(train.steps, 1), OneTraining},
      {"--save", "DIR", "Where to write a checkpoint after the last step", pathField(train.save),
       OneTraining},
      {"--save-every", "N", "Also write it after every Nth step", steps(train.saveEvery, 1),
       OneTraining},
      {"--resume", "DIR", "Go on from this checkpoint, which any mesh may have written",
       pathField(train.resume), OneTraining},
      {"--resume-if-present", "", "Go on from the checkpoint in the --save folder, if it has one",
       switchField(train.resumeIfPresent), OneTraining},
      {"--overwrite", "", "Replace a checkpoint in --save, or --metrics, that is not being resumed",
       switchField(train.overwrite), OneTraining},
      {"--allow-model-change", "", "Take a checkpoint or weights that are another model's",
       switchField(train.allowModelChange), OneTraining},
      {"--save-grads", "FILE", "Where to write the first step's gradients, before clipping",
       pathField(train.saveGrads), OneTraining},
      {"--metrics", "FILE", "Where to write a line of JSON for each step", pathField(train.metrics),
       OneTraining},
      {"--model-config", "FILE", "A Hugging Face config, for an exported directory (the model's)",
       pathField(train.modelConfig), OneTraining},
      {"--quiet", "", "Print no progress line", switchField(train.quiet), OneTraining},

      {"--profile", "DIR", "Profile some steps, and write the traces and summaries there",
       pathField(request.profile.folder), Profiling},
      {"--profilers", "LIST", "kernel, memory, or kernel,memory (both)",
       choiceField(request.profile.kinds), Profiling},
      {"--profile-wait", "N", "Steps that run as usual first (1)",
       steps(request.profile.window.wait, 0), Profiling},
      {"--profile-warmup", "N", "Steps that are then timed, and not recorded (1)",
       steps(request.profile.window.warmup, 0), Profiling},
      {"--profile-active", "N", "Steps that are then recorded (3)",
       steps(request.profile.window.active, 1), Profiling},
      {"--profile-ranks", "LIST", "Such as 0,8-15 (all)", ranksField(request.profile.window.ranks),
       Profiling},
      {"--stats", "FILE", "Where to write a line of JSON for each tensor of --stats-modules",
       pathField(request.statistics.file), Profiling},
      {"--stats-every", "N", "Write them only at every Nth step (1)",
       steps(request.statistics.every, 1), Profiling},

      {"--lr", "RATE", "The learning rate (0.001)", notNegative(optimizer.learningRate), Training,
       Recorded},
      {"--betas", "A,B", "How slowly AdamW's two averages move (0.9,0.999)",
       realField({&optimizer.beta1, &optimizer.beta2}, isShare,
                 "two numbers that are at least 0 and below 1, such as 0.9,0.95"),
       Training, Recorded},
      {"--eps", "X", "Added to its denominator (1e-8)", positive(optimizer.eps), Training,
       Recorded},
      {"--weight-decay", "X", "As torch.optim has it (0.01 for adamw, 0 for sgd, 0.1 for muon)",
       ifGiven(optimizer.weightDecay, notNegative), Training, Recorded},
      {"--momentum", "X", "How slowly the average of sgd or muon moves (0 for sgd, 0.95 for muon)",
       ifGiven(optimizer.momentum, share), Training, Recorded},
      {"--clip-norm", "X", "Scale the gradients down to this global norm (0, for no clipping)",
       notNegative(optimizer.clipNorm), Training, Recorded},
      {"--warmup-steps", "N", "Raise the learning rate linearly over the first N steps (0)",
       steps(optimizer.warmupSteps, 0), Training, Recorded},
      {"--lr-schedule", "NAME", "After the warm-up: constant, cosine, linear or wsd (constant)",
       choiceField(optimizer.schedule), Training, Recorded},
      {"--decay-steps", "N", "The decay ends after step N (--steps)",
       steps(optimizer.decaySteps, 1), Training, Recorded},
      {"--cooldown-steps", "N",
       "wsd holds the rate, and lowers it in the last N of those (a tenth)",
       steps(optimizer.cooldownSteps, 1), Training, Recorded},
      {"--min-lr", "RATE", "The learning rate that the decay ends at (0)",
       notNegative(optimizer.minLearningRate), Training, Recorded},
      {"--label-smoothing", "X", "The share of each label that is spread over all classes (0)",
       realField(
           {&train.labelSmoothing}, [](double x) { return x >= 0 && x <= 1; },
           "a number from 0 to 1"),
       Training, Recorded},
  };
  for (Option &option : table)
    if (option.has(Recorded))
      whenSet(option.field, [&train, flag = option.flag](const OptionValue &) {
        if (std::ranges::count(train.given, flag) == 0)
          train.given.emplace_back(flag);
      });
  return table;
}

bool isSet(const Option &option, const RunRequest &request) {
  return std::ranges::count(request.train.given, option.flag) > 0 || !option.isDefault();
}

std::vector<std::string> formatRunOptions(RunRequest request) {
  std::vector<std::string> words;
  for (const Option &option : optionTable(request))
    if (isSet(option, request))
      words.push_back(option.flag + (option.isSwitch() ? "" : "=" + option.text()));
  return words;
}

Status checkSchedule(const Optimizer &optimizer) {
  if (optimizer.schedule == LrSchedule::Constant &&
      (optimizer.decaySteps || optimizer.minLearningRate > 0))
    return Error{"--decay-steps and --min-lr shape a decay, but the learning rate is constant",
                 "add --lr-schedule cosine, linear or wsd"};
  if (optimizer.schedule != LrSchedule::WarmupStableDecay && optimizer.cooldownSteps)
    return Error{"--cooldown-steps is for another schedule", "add --lr-schedule wsd"};
  if (optimizer.minLearningRate > optimizer.learningRate)
    return Error{"--min-lr is above --lr", "the rate falls from --lr to --min-lr"};
  return {};
}

Status checkTrainOptions(const TrainRequest &request) {
  if (request.data.empty() || request.steps < 1)
    return Error{std::string("option ") + (request.data.empty() ? "'--data'" : "'--steps'") +
                     " is required",
                 "see --help"};
  if (request.saveEvery > 0 && request.save.empty())
    return Error{"--save-every has no folder to save in", "add --save DIR"};
  if (request.evalEvery > 0 && request.evalData.empty())
    return Error{"--eval-every has no data to evaluate", "add --eval-data FILE"};
  if (request.resumeIfPresent && request.save.empty())
    return Error{"--resume-if-present is about the folder of --save, and there is none",
                 "add --save DIR"};
  if (request.overwrite && request.resumeIfPresent)
    return Error{"--overwrite discards the checkpoint that --resume-if-present would go on from",
                 "give one of the two"};
  if (request.tokenType && request.data.ends_with(".safetensors"))
    return Error{"--token-type is for a flat file of tokens, but " + quote(request.data) +
                     " is safetensors",
                 "leave --token-type out"};
  // A checkpoint may give the rest of the schedule.
  return request.resume.empty() && !request.resumeIfPresent ? checkSchedule(request.optimizer)
                                                            : Status();
}

Status checkGenerationOptions(const RunRequest &request) {
  const GenerationRequest &own = request.generation;
  if (own.newTokens < 1)
    return Error{"option '--max-new-tokens' is required", "see --help"};
  if (own.prompt.empty() == request.inputs.empty())
    return Error{
        own.prompt.empty() ? "there is no prompt" : "--prompt and --inputs are both given",
        "give --inputs FILE with 'input_ids', or --prompt TEXT for a model whose tokens are bytes"};
  if (own.prompt.empty() && request.outputs.empty())
    return Error{"option '--outputs' is required", "see --help"};
  if (own.ignoresStops && !own.stopTokens.empty())
    return Error{"--ignore-eos goes on past the --stop-tokens", "give one of the two"};
  return {};
}

Status checkProfilingOptions(const RunRequest &request, const std::string &report) {
  const ProfileRequest &profile = request.profile, usual;
  if (profile.folder.empty() && (profile.kinds != usual.kinds || profile.window != usual.window))
    return Error{"the options of a profile are given, but no folder to write it in",
                 "add --profile DIR"};
  if (request.statistics.file.empty() && request.statistics.every != 1)
    return Error{"--stats-every has no file to write to", "add --stats FILE"};
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<std::string> written{report, request.outputs, request.train.metrics,
                                   request.train.saveGrads};
  for (const std::string &other : written)
    if (!other.empty() && !request.statistics.file.empty() &&
        resolvePath(other) == resolvePath(request.statistics.file) && !fs::is_other(other, ignored))
      return Error{"--stats is " + quote(other) + ", which the run also writes for another option",
                   "write to another file"};
  written.push_back(request.statistics.file);
  for (const std::string &other : written)
    for (const char *name :
         {"trace.json", "summary.txt", "summary.json", "memory.json", "memory.txt"})
      if (!profile.folder.empty() && !other.empty() &&
          resolvePath(other) == resolvePath(profile.folder + "/" + name))
        return Error{quote(other) + " is one of the profile's own files", "write to another file"};
  return checkIsOutsideCheckpoints(request.train, "--stats", request.statistics.file);
}

} // namespace kerf::rt
