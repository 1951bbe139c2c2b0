#include "kerf/Runtime/RunOptions.h"

#include "Train/Manifest.h"
#include "Train/Settings.h"
#include "Train/TokenFormats.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

namespace kerf::rt {
namespace {

using Count = RunOption::Count;
using Field = RunOption::Field;
using Real = RunOption::Real;
using Text = RunOption::Text;

constexpr int64_t maxSteps = 100'000'000;

Field steps(int64_t &field, int64_t least) { return Count{&field, least, maxSteps}; }
Field positive(double &field) {
  return Real{{&field}, [](double x) { return x > 0; }, "a number above 0"};
}
Field notNegative(double &field) {
  return Real{{&field}, [](double x) { return x >= 0; }, "a number that is 0 or more"};
}
bool isShare(double x) { return x >= 0 && x < 1; }

template <typename Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number = 0;
  const char *first = std::to_address(text.begin()), *last = first + text.size();
  auto [end, code] = std::from_chars(first, last, number);
  return code == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

/// These return what the option takes, if `text` is not that.
using Wanted = std::optional<std::string>;

Wanted parse(const Count &count, std::string_view text) {
  std::optional<int64_t> number = parseNumber<int64_t>(text);
  if (!number || *number < count.least || *number > count.most)
    return "a whole number from " + std::to_string(count.least) + " to " +
           std::to_string(count.most);
  *count.field = *number;
  return std::nullopt;
}

Wanted parse(const Real &real, std::string_view text) {
  for (double *field : real.fields) {
    size_t end = field == real.fields.back() ? text.size() : text.find(',');
    std::optional<double> number = parseNumber<double>(text.substr(0, end));
    if (end == std::string_view::npos || !number || !std::isfinite(*number) ||
        !real.accepts(*number))
      return real.wanted;
    *field = *number;
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', end + 1)));
  }
  return std::nullopt;
}

Wanted parse(const Text &option, std::string_view text) {
  if (option.choices.empty() && (text.empty() || text.find('\0') != std::string_view::npos))
    return "a path";
  if (!option.choices.empty() && std::ranges::count(option.choices, text) == 0) {
    std::string wanted;
    for (const std::string &choice : option.choices)
      wanted += (wanted.empty() ? "" : " or ") + quote(choice);
    return wanted;
  }
  *option.field = text;
  return std::nullopt;
}

Wanted parse(bool *field, std::string_view text) {
  if (text != "true" && text != "false")
    return "true or false";
  *field = text == "true";
  return std::nullopt;
}

Wanted parse(std::vector<int64_t> *ranks, std::string_view text) {
  constexpr int64_t maxRank = 1 << 20;
  ranks->clear();
  for (size_t first = 0; first <= text.size();) {
    const std::string_view entry = text.substr(first, text.find(',', first) - first);
    const size_t dash = entry.find('-');
    const auto low = parseNumber<int64_t>(entry.substr(0, dash));
    const auto high = dash == entry.npos ? low : parseNumber<int64_t>(entry.substr(dash + 1));
    if (!low || !high || *low > *high || *high > maxRank || std::ssize(*ranks) > maxRank)
      return "ranks and ranges of them, such as 0,8-15";
    for (int64_t rank = *low; rank <= *high; ++rank)
      ranks->push_back(rank);
    first += entry.size() + 1;
  }
  return std::nullopt;
}

std::string format(const Count &count) { return std::to_string(*count.field); }
std::string format(const Text &text) { return *text.field; }
std::string format(const bool *field) { return *field ? "true" : "false"; }
std::string format(const std::vector<int64_t> *ranks) {
  std::string text;
  for (int64_t rank : *ranks)
    text += (text.empty() ? "" : ",") + std::to_string(rank);
  return text;
}
std::string format(const Real &real) {
  std::string text;
  for (const double *field : real.fields) {
    char digits[32];
    text += text.empty() ? "" : ",";
    text.append(digits, std::to_chars(digits, std::end(digits), *field).ptr);
  }
  return text;
}

} // namespace

std::span<const RunOption> runOptions() {
  using enum RunOption::Scope;
  static const RunOption options[] = {
      {"--seed", "N", "For random inputs and weights, the order of the data, and dropout (0)",
       AnyRun, [](RunRequest &r) -> Field { return Count{&r.train.seed, 0, INT64_MAX}; }},
      {"--timeout", "SECONDS", "How long a rank waits for ranks in other processes (600)", AnyRun,
       [](RunRequest &r) { return positive(r.timeoutSeconds); }},
      {"--tf32", "", "On a GPU, run f32 matmuls on tensor cores, with operands rounded to TF32",
       AnyRun, [](RunRequest &r) -> Field { return &r.tf32; }},

      {"--data", "FILE", "One batch with its labels, as safetensors; or a file of tokens",
       OneTraining, [](RunRequest &r) -> Field { return Text{&r.train.data}; }},
      {"--token-type", "TYPE",
       "For --data with no header: uint16, uint32, int32, int64, or uint8 for a text", OneTraining,
       [](RunRequest &r) -> Field {
         return Text{&r.train.tokenType, {"uint8", "uint16", "uint32", "int32", "int64"}};
       }},
      {"--allow-copied-labels", "", "Train an export although the labels equal one of its inputs",
       OneTraining, [](RunRequest &r) -> Field { return &r.train.allowCopiedLabels; }},
      {"--steps", "N", "The step to end with, counted from the start of training", OneTraining,
       [](RunRequest &r) { return steps(r.train.steps, 1); }},
      {"--save", "DIR", "Where to write a checkpoint after the last step", OneTraining,
       [](RunRequest &r) -> Field { return Text{&r.train.save}; }},
      {"--save-every", "N", "Also write it after every Nth step", OneTraining,
       [](RunRequest &r) { return steps(r.train.saveEvery, 1); }},
      {"--resume", "DIR", "Go on from this checkpoint, which any mesh may have written",
       OneTraining, [](RunRequest &r) -> Field { return Text{&r.train.resume}; }},
      {"--resume-if-present", "", "Go on from the checkpoint in the --save folder, if it has one",
       OneTraining, [](RunRequest &r) -> Field { return &r.train.resumeIfPresent; }},
      {"--overwrite", "", "Replace a checkpoint in --save, or --metrics, that is not being resumed",
       OneTraining, [](RunRequest &r) -> Field { return &r.train.overwrite; }},
      {"--allow-model-change", "", "Take a checkpoint or weights that are another model's",
       OneTraining, [](RunRequest &r) -> Field { return &r.train.allowModelChange; }},
      {"--save-grads", "FILE", "Where to write the first step's gradients, before clipping",
       OneTraining, [](RunRequest &r) -> Field { return Text{&r.train.saveGrads}; }},
      {"--metrics", "FILE", "Where to write a line of JSON for each step", OneTraining,
       [](RunRequest &r) -> Field { return Text{&r.train.metrics}; }},
      {"--model-config", "FILE", "A Hugging Face config, for an exported directory (the model's)",
       OneTraining, [](RunRequest &r) -> Field { return Text{&r.train.modelConfig}; }},
      {"--quiet", "", "Print no progress line", OneTraining,
       [](RunRequest &r) -> Field { return &r.train.quiet; }},

      {"--profile", "DIR", "Profile some steps, and write the traces and summaries there", Watching,
       [](RunRequest &r) -> Field { return Text{&r.profile.folder}; }},
      {"--profilers", "LIST", "kernel, memory, or kernel,memory (both)", Watching,
       [](RunRequest &r) -> Field {
         return Text{&r.profile.kinds, {"kernel", "memory", "kernel,memory"}};
       }},
      {"--profile-wait", "N", "Steps that run as usual first (1)", Watching,
       [](RunRequest &r) { return steps(r.profile.window.wait, 0); }},
      {"--profile-warmup", "N", "Steps that are then timed, and not recorded (1)", Watching,
       [](RunRequest &r) { return steps(r.profile.window.warmup, 0); }},
      {"--profile-active", "N", "Steps that are then recorded (3)", Watching,
       [](RunRequest &r) { return steps(r.profile.window.active, 1); }},
      {"--profile-ranks", "LIST", "Such as 0,8-15 (all)", Watching,
       [](RunRequest &r) -> Field { return &r.profile.window.ranks; }},
      {"--stats", "FILE", "Where to write a line of JSON for each tensor of --stats-modules",
       Watching, [](RunRequest &r) -> Field { return Text{&r.statistics.file}; }},
      {"--stats-every", "N", "Write them only at every Nth step (1)", Watching,
       [](RunRequest &r) { return steps(r.statistics.every, 1); }},

      {"--lr", "RATE", "AdamW's learning rate (0.001)", Training,
       [](RunRequest &r) { return notNegative(r.train.optimizer.learningRate); }},
      {"--betas", "A,B", "How slowly its two averages move (0.9,0.999)", Training,
       [](RunRequest &r) -> Field {
         return Real{{&r.train.optimizer.beta1, &r.train.optimizer.beta2},
                     isShare,
                     "two numbers that are at least 0 and below 1, such as 0.9,0.95"};
       }},
      {"--eps", "X", "Added to its denominator (1e-8)", Training,
       [](RunRequest &r) { return positive(r.train.optimizer.eps); }},
      {"--weight-decay", "X", "Its decoupled weight decay (0.01)", Training,
       [](RunRequest &r) { return notNegative(r.train.optimizer.weightDecay); }},
      {"--clip-norm", "X", "Scale the gradients down to this global norm (0, for no clipping)",
       Training, [](RunRequest &r) { return notNegative(r.train.optimizer.clipNorm); }},
      {"--warmup-steps", "N", "Raise the learning rate linearly over the first N steps (0)",
       Training, [](RunRequest &r) { return steps(r.train.optimizer.warmupSteps, 0); }},
      {"--lr-schedule", "NAME", "After the warm-up: constant or cosine (constant)", Training,
       [](RunRequest &r) -> Field {
         return Text{&r.train.optimizer.schedule, {"constant", "cosine"}};
       }},
      {"--decay-steps", "N", "The cosine ends after step N (--steps)", Training,
       [](RunRequest &r) { return steps(r.train.optimizer.decaySteps, 1); }},
      {"--min-lr", "RATE", "The learning rate that the cosine ends at (0)", Training,
       [](RunRequest &r) { return notNegative(r.train.optimizer.minLearningRate); }},
      {"--label-smoothing", "X", "The share of each label that is spread over all classes (0)",
       Training,
       [](RunRequest &r) -> Field {
         return Real{{&r.train.labelSmoothing},
                     [](double x) { return x >= 0 && x <= 1; },
                     "a number from 0 to 1"};
       }},
  };
  return options;
}

Status RunOption::set(RunRequest &request, const std::string &text,
                      const std::string &subject) const {
  if (Wanted wanted =
          std::visit([&](const auto &field) { return parse(field, text); }, fieldOf(request)))
    return Error{subject + " takes " + *wanted + ", not " + quote(text)};
  if (scope == Scope::Training && std::ranges::count(request.train.given, flag) == 0)
    request.train.given.emplace_back(flag);
  return {};
}

std::string RunOption::valueIn(RunRequest request) const {
  return std::visit([](const auto &field) { return format(field); }, fieldOf(request));
}

bool RunOption::isSet(const RunRequest &request) const {
  return std::ranges::count(request.train.given, flag) > 0 || valueIn(request) != valueIn({});
}

std::vector<std::string> formatRunOptions(const RunRequest &request) {
  std::vector<std::string> words;
  for (const RunOption &option : runOptions())
    if (option.isSet(request))
      words.push_back(option.flag + (*option.placeholder ? "=" + option.valueIn(request) : ""));
  return words;
}

Status checkTrainOptions(const TrainRequest &request) {
  if (request.data.empty() || request.steps < 1)
    return Error{std::string("option ") + (request.data.empty() ? "'--data'" : "'--steps'") +
                     " is required",
                 "see --help"};
  if (request.saveEvery > 0 && request.save.empty())
    return Error{"--save-every has no folder to save in", "add --save DIR"};
  if (request.resumeIfPresent && request.save.empty())
    return Error{"--resume-if-present is about the folder of --save, and there is none",
                 "add --save DIR"};
  if (request.overwrite && request.resumeIfPresent)
    return Error{"--overwrite discards the checkpoint that --resume-if-present would go on from",
                 "give one of the two"};
  if (!request.tokenType.empty() && request.data.ends_with(".safetensors"))
    return Error{"--token-type is for a flat file of tokens, but " + quote(request.data) +
                     " is safetensors",
                 "leave --token-type out"};
  // A checkpoint may give the rest of the schedule.
  return request.resume.empty() && !request.resumeIfPresent ? checkSchedule(request.optimizer)
                                                            : Status();
}

Status checkWatchOptions(const RunRequest &request, const std::string &report) {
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

Status checkIsOutsideCheckpoints(const TrainRequest &request, const std::string &flag,
                                 const std::string &path) {
  for (const std::string &folder : {request.resume, request.save})
    if (!folder.empty() && !path.empty() && isInCheckpoint(folder, path))
      return Error{flag + " is " + quote(path) + ", which belongs to the checkpoint " +
                       quote(folder),
                   "write to a file beside its manifest, or outside it"};
  return {};
}

Result<TensorFile> openBatch(const std::string &path) {
  Result<TensorFile> batch = TensorFile::open(path);
  if (std::error_code ignored; batch.ok() || path.ends_with(".safetensors") ||
                               !std::filesystem::is_regular_file(path, ignored))
    return batch;
  KERF_TRY(checkIsNoContainer(path));
  return Error{
      quote(path) + " is not safetensors, and nothing says how wide its tokens are",
      "add --token-type uint16, uint32, int32 or int64, or uint8 to train on the bytes of a text"};
}

} // namespace kerf::rt
