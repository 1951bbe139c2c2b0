// The options of an emitted executable, and its report.

#include "Launcher.h"

#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Flags.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/ReadFiles.h"

#include <csignal>
#include <iostream>

namespace kerf::cuda {
namespace {

struct Options {
  rt::RunRequest request;
  std::string report;
  bool shareGpus = false, countGpus = false;
};

CommandSyntax syntaxOf(Options &options, const rt::Program &program) {
  const bool trains = program.trains, decodes = program.cacheLength > 0;
  CommandSyntax syntax = {.name = "this program", .usage = "see --help"};
  for (const Option &option : optionRows(options.request)) {
    const bool isForTraining =
        option.scope == Option::Training || option.scope == Option::OneTraining;
    if (isForTraining && !trains)
      syntax.refused[option.flag] = {"option " + quote(option.flag) +
                                         " is for training, but this program " +
                                         (decodes ? "decodes" : "is a forward pass"),
                                     "write the project again with 'kerf compile --train'"};
    else if (option.has(Option::Decodes) && !decodes)
      syntax.refused[option.flag] = {"option " + quote(option.flag) +
                                         " is for a program that generates",
                                     "write the project again with 'kerf compile --decode'"};
    else if ((option.scope != Option::OneForward || !trains) && !(decodes && option.is("--repeat")))
      syntax.options.push_back(option);
  }
  syntax.options.insert(
      syntax.options.end(),
      {{"--report", "FILE", "Where to write what the run measured, as JSON",
        pathField(options.report)},
       {"--share-gpus", "",
        "Let ranks share GPUs when there are too few: to check results, not to time them. A rank "
        "is stopped after five minutes",
        switchField(options.shareGpus)},
       {"--count-gpus", "", "Print the number of GPUs, and do nothing else",
        switchField(options.countGpus)}});
  return syntax;
}

std::string help(const std::string &executable, const rt::Program &program) {
  Options unused;
  return "usage: " + executable +
         (program.trains ? " --data FILE --steps N [options]\n\nTrains"
          : program.cacheLength > 0
              ? " --inputs FILE --outputs FILE --max-new-tokens N [options]\n\nGenerates with"
              : " --inputs FILE --outputs FILE [options]\n\nRuns") +
         " a model that kerf compiled, with one process for each rank and one GPU for each "
         "process.\nUnder mpirun, srun or torchrun it is one of those processes. Alone, it starts "
         "them all.\n\nOptions:\n" +
         formatHelp(syntaxOf(unused, program).options) +
         "\nExit status: 0 done; 1 the input or the run is at fault; 2 wrong usage.\n";
}

Result<Options> parseOptions(std::span<const std::string> words, const rt::Program &program) {
  Options options;
  KERF_LET(flags, Flags::parse(words, syntaxOf(options, program)));
  KERF_TRY(flags.apply());
  if (options.countGpus)
    return options;
  KERF_TRY(rt::checkProfilingOptions(options.request, options.report));
  if (program.trains)
    KERF_TRY(rt::checkTrainOptions(options.request.train));
  else if (program.cacheLength > 0)
    KERF_TRY(rt::checkGenerationOptions(options.request));
  else if (options.request.outputs.empty())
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
    report["eval_losses"] = measured.evalLosses;
  }
  return report.dump() + "\n";
}

Status run(const rt::Program &program, const KerfProgram &compiled, const Options &options) {
  // Created first, so that a bad path is refused before there is an output.
  KERF_TRY(rt::checkIsOutsideCheckpoints(options.request.train, "--report", options.report));
  if (const std::string &weights = options.request.weights;
      !options.report.empty() && rt::TensorFile::open(weights).ok() && hasBeenRead(options.report))
    return Error{"--report is " + quote(options.report) + ", which belongs to the model",
                 "write to another file"};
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
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (asksForHelp(words)) {
    std::cout << help(argv[0], *program);
    return 0;
  }
  Result<Options> options = parseOptions(words, *program);
  if (!options.ok())
    return fail(options.error(), 2);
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
