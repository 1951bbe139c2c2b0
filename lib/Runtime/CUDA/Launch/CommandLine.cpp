// The options of an emitted executable, and its report.

#include "Launcher.h"

#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/ReadFiles.h"
#include "kerf/Support/Wording.h"

#include <charconv>
#include <csignal>
#include <iostream>
#include <map>

namespace kerf::cuda {
namespace {

constexpr int64_t maxRepeat = 1'000'000;

constexpr const char *forwardHelp = R"( --inputs FILE --outputs FILE [options]

Runs a model that kerf compiled, with one process for each rank and one GPU for each process.
Under mpirun, srun or torchrun it is one of those processes. Alone, it starts them all.

  --inputs FILE        The inputs, as safetensors
  --outputs FILE       Where to write the outputs, as safetensors
  --repeat N           Run N steps. The first includes set-up; the others replay a CUDA graph (1)
)";

constexpr const char *trainingHelp = R"( --data FILE --steps N [options]

Trains a model that kerf compiled, with one process for each rank and one GPU for each process.
Under mpirun, srun or torchrun it is one of those processes. Alone, it starts them all.

)";

constexpr const char *commonHelp =
    R"(  --weights FILE       The parameters: a .safetensors file, the model's .pt2, or its directory
  --model PATH         The model that was compiled, if --weights is another file. It gives the
                       buffers that state_dict leaves out, and what an export needs
  --report FILE        Where to write what the run measured, as JSON
  --share-gpus         Let ranks share GPUs when there are too few: to check results, not to time
                       them. A rank is stopped after five minutes
  --count-gpus         Print the number of GPUs, and do nothing else
  --help               Print this text

Exit status: 0 done; 1 the input or the run is at fault; 2 wrong usage.
)";

bool applies(const rt::RunOption &option, bool trains) {
  return trains || option.scope == rt::RunOption::Scope::AnyRun ||
         option.scope == rt::RunOption::Scope::Watching;
}

std::string help(bool trains) {
  constexpr size_t indent = 23;
  std::string text = trains ? trainingHelp : forwardHelp;
  for (const rt::RunOption &option : rt::runOptions()) {
    std::string term = std::string("  ") + option.flag + " " + option.placeholder;
    term.resize(std::max(indent, term.size() + 1), ' ');
    text += applies(option, trains) ? term + option.help + "\n" : "";
  }
  return text + commonHelp;
}

struct Options {
  rt::RunRequest request;
  std::string report;
  bool shareGpus = false, countGpus = false, help = false;
};

using Destination = std::variant<std::string *, bool *, const rt::RunOption *>;

Error unknownOption(const std::string &name, const std::map<std::string, Destination> &known) {
  for (const rt::RunOption &option : rt::runOptions())
    if (option.flag == name)
      return {"option " + quote(name) + " is for training, but this program is a forward pass",
              "write the project again with 'kerf compile --train'"};
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const auto &entry : known)
    names.push_back(entry.first);
  return {"unknown option " + quote(name), suggestName(name, names, "options")};
}

bool isSwitch(const Destination &destination) {
  const auto *shared = std::get_if<const rt::RunOption *>(&destination);
  return shared ? !*(*shared)->placeholder : std::holds_alternative<bool *>(destination);
}

Result<Options> parseOptions(std::span<char *> words, bool trains) {
  Options options;
  std::string repeat = "1";
  std::map<std::string, Destination> known = {
      {"--weights", &options.request.weights}, {"--model", &options.request.model},
      {"--report", &options.report},           {"--share-gpus", &options.shareGpus},
      {"--count-gpus", &options.countGpus},    {"--help", &options.help}};
  if (!trains)
    known.insert({{"--inputs", &options.request.inputs},
                  {"--outputs", &options.request.outputs},
                  {"--repeat", &repeat}});
  for (const rt::RunOption &option : rt::runOptions())
    if (applies(option, trains))
      known.emplace(option.flag, &option);

  for (size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    const size_t equals = word.find('=');
    const std::string name = word == "-h" ? "--help" : word.substr(0, equals);
    const auto option = known.find(name);
    if (option == known.end())
      return unknownOption(name, known);
    const Destination &destination = option->second;
    std::string value = "true";
    if (isSwitch(destination) && equals != std::string::npos)
      return Error{"option " + quote(name) + " takes no value"};
    if (equals != std::string::npos)
      value = word.substr(equals + 1);
    else if (!isSwitch(destination))
      value = i + 1 < words.size() ? words[++i] : "";
    if (value.empty())
      return Error{"option " + quote(name) + " needs a value"};

    if (const auto *shared = std::get_if<const rt::RunOption *>(&destination))
      KERF_TRY((*shared)->set(options.request, value, "option " + quote(name)));
    else if (bool *const *flag = std::get_if<bool *>(&destination))
      **flag = true;
    else
      *std::get<std::string *>(destination) = value;
  }
  if (options.help || options.countGpus)
    return options;
  KERF_TRY(rt::checkWatchOptions(options.request, options.report));
  if (trains) {
    KERF_TRY(rt::checkTrainOptions(options.request.train));
    return options;
  }

  int64_t &steps = options.request.repeat;
  const char *end = repeat.data() + repeat.size();
  const auto parsed = std::from_chars(repeat.data(), end, steps);
  if (parsed.ec != std::errc() || parsed.ptr != end || steps < 1 || steps > maxRepeat)
    return Error{"--repeat takes a whole number from 1 to " + std::to_string(maxRepeat) + ", not " +
                 quote(repeat)};
  if (options.request.outputs.empty())
    return Error{"option '--outputs' is required", "see --help"};
  return options;
}

/// Names the file option that the program needs and did not get.
Status checkFilesGiven(const rt::Program &program, const rt::RunRequest &request) {
  for (const rt::Binding &binding : program.bindings) {
    if (binding.role == rt::Role::Parameter && binding.initial == rt::Initial::None &&
        request.weights.empty() && request.model.empty() && request.train.resume.empty() &&
        !request.train.resumeIfPresent)
      return Error{"option '--weights' is required, for " + quote(binding.name), "see --help"};
    if (binding.role == rt::Role::Input && !program.trains && request.inputs.empty())
      return Error{"option '--inputs' is required, for " + quote(binding.name), "see --help"};
  }
  return {};
}

std::string reportOf(const rt::Measured &measured, bool trains) {
  OrderedJson report = {{"measured",
                         {{"bytes_sent_per_rank", measured.bytesSentPerRank},
                          {"peak_bytes_per_rank", measured.peakBytesPerRank},
                          {"step_seconds", measured.stepSeconds}}}};
  if (trains) {
    report["losses"] = measured.losses;
    report["grad_norms"] = measured.gradNorms;
  }
  return report.dump() + "\n";
}

Status run(const rt::Program &program, const KerfProgram &compiled, const Options &options) {
  // Created first, so that a bad path is refused before there is an output.
  KERF_TRY(rt::checkIsOutsideCheckpoints(options.request.train, "--report", options.report));
  std::optional<PendingFile> report;
  if (!options.report.empty() && !options.request.isRemote()) {
    KERF_TRY(rt::makeFolderEarly(options.request, options.report));
    KERF_LET(file, PendingFile::create(options.report));
    report.emplace(std::move(file));
  }
  KERF_LET(measured, launchProgram(program, compiled, options.request, options.shareGpus));
  if (!report)
    return {};
  KERF_TRY(report->append(reportOf(measured, program.trains)));
  return report->commit();
}

int fail(const Error &error, int exitStatus) {
  rt::printFailure(error);
  return exitStatus;
}

} // namespace

int runCommandLine(const KerfProgram &compiled, int argc, char **argv) {
  // Training must outlast whatever reads its progress.
  std::signal(SIGPIPE, SIG_IGN);
  exitIfAMappedFileShrinks();
  const Result<rt::Program> program = readProgram(compiled);
  if (!program.ok())
    return fail(program.error(), 1);
  Result<Options> options = parseOptions({argv + 1, argv + argc}, program->trains);
  if (!options.ok())
    return fail(options.error(), 2);
  if (options->help) {
    std::cout << "usage: " << argv[0] << help(program->trains);
    return 0;
  }
  if (options->countGpus) {
    const Result<int> gpus = countGpus();
    if (!gpus.ok())
      return fail(gpus.error(), 1);
    std::cout << *gpus << "\n";
    return 0;
  }
  const auto launched = rt::findLaunchedRank();
  if (!launched.ok())
    return fail(launched.error(), 1);
  options->request.launched = *launched;
  if (const Status given = checkFilesGiven(*program, options->request); !given.ok())
    return fail(given.error(), 2);
  if (!options->request.train.save.empty())
    rt::exitOnStopSignals();
  const Status status = run(*program, compiled, *options);
  return status.ok() ? 0 : fail(status.error(), 1);
}

} // namespace kerf::cuda
