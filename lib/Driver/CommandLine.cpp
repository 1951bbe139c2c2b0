// Which command was asked for, and with which options.

#include "CommandTable.h"
#include "Config.h"
#include "Job.h"
#include "Recipe.h"
#include "kerf/Driver/Driver.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include "llvm/Support/ErrorHandling.h"

#include <csignal>
#include <unistd.h>

namespace kerf::driver {

static Result<Flags> parseFlags(const Command &command, std::span<const std::string> words,
                                Options &options) {
  const CommandSyntax syntax = command.syntax(options);
  KERF_LET(flags, Flags::parse(words, syntax));
  for (StringRef flag : command.required)
    if (!flags.has(flag))
      return Error{"option " + quote(flag) + " is required", syntax.usage};
  for (const Option &option : syntax.options)
    if (option.scope == Option::Training && flags.has(option.flag) &&
        command.execute != trainCommand && !flags.has("--train"))
      return Error{"option " + quote(option.flag) + " is for training", "add --train"};
  for (const Option &option : syntax.options)
    if (option.has(Option::Decodes) && flags.has(option.flag) &&
        command.execute != generateCommand && !flags.has("--decode"))
      return Error{"option " + quote(option.flag) + " is for decoding", "add --decode"};
  if (flags.has("--packed") && (flags.has("--decode") || command.execute == generateCommand))
    return Error{"decoding gives each prompt a row of its own", "leave --packed out"};
  if (flags.has("--decode") && flags.has("--inputs"))
    return Error{"a decoding step does not take its sizes from --inputs",
                 "give --batch-size, and the length of the cache in --seq-len"};
  return flags;
}

static Status completeCudaOptions(const Command &command, const Flags &flags, Options &options) {
  if (command.execute == compileCommand || command.execute == planCommand) {
    if (flags.has("--tf32"))
      return Error{"--tf32 is chosen for each run, and is not compiled in",
                   "give it to the project's executable"};
    options.run.tf32 = false;
  }
  if (options.target == TargetKind::Cuda)
    return {};
  // A config's keys say how to run CUDA, and so yield to --target cpu.
  auto insists = [&](StringRef flag) { return flags.has(flag) || !flags.has("--target"); };
  if (options.emulate && insists("--emulate"))
    return Error{"--emulate runs the CUDA target's code, but the target is cpu",
                 "add --target cuda"};
  if (std::exchange(options.run.tf32, false) && insists("--tf32"))
    return Error{"--tf32 is for a GPU's matmuls, but the target is cpu", "add --target cuda"};
  return {};
}

static Status checkSearchOptions(const Command &command, const Flags &flags,
                                 const Options &options) {
  if (options.searches && !options.devices)
    return Error{"--auto needs to know how many devices there are", "add --devices N"};
  if (options.searches && (options.compile.decode || command.execute == generateCommand))
    return Error{"--auto does not search for a decoding step",
                 "give --mesh; 'kerf plan --decode' estimates each"};
  if (options.searches && command.execute == layoutMapCommand)
    return Error{"a layout map is for a mesh that is given, and --auto searches for one",
                 "find it with 'kerf plan --auto -o FILE', and give that file as --config"};
  if (options.searches)
    return {};
  if (flags.has("--devices"))
    return Error{"option '--devices' is for the search", "add --auto, or give --mesh in its place"};
  if (command.execute == planCommand && !options.output.empty())
    return Error{"option '-o' of 'kerf plan' writes the winner of a search as a config",
                 "add --auto --devices N; to keep a report, redirect the output or use --html"};
  return {};
}

static Status completeProfilingOptions(const Command &command, const Flags &flags,
                                       Options &options) {
  if (!command.watches())
    return {};
  std::string &modules = options.compile.statsModules;
  if (!options.run.statistics.file.empty())
    modules = modules.empty() ? ".*" : modules;
  else if (flags.has("--stats-modules"))
    return Error{"--stats-modules has no file to write to", "add --stats FILE"};
  else
    modules.clear(); // A config's pattern costs nothing until it is wanted.
  if (command.execute == profileCommand)
    options.run.profile.folder = options.output;
  return rt::checkProfilingOptions(options.run, options.report);
}

/// Sets `isUsage` to false once the fault can no longer be the command line's.
static Status execute(std::span<const std::string> words, bool &isUsage) {
  if (words.empty())
    return Error{"no command was given", "see 'kerf --help'"};
  if (words[0] == "--version")
    return print("kerf " KERF_VERSION "\n");
  bool isHelp = words[0] == "help" || asksForHelp(words.first(1));
  if (isHelp && words.size() == 1)
    return print(help());
  KERF_LET(command, findCommand(words[isHelp ? 1 : 0]));
  if (isHelp || asksForHelp(words))
    return print(help(*command));

  Options options;
  KERF_LET(flags, parseFlags(*command, words.subspan(1), options));
  options.model = flags.operand();
  KERF_TRY(flags.apply());
  isUsage = false;
  for (const std::string &plugin : options.backendPlugins)
    KERF_TRY(BackendRegistry::global().load(plugin));
  if (!options.config.empty()) {
    KERF_TRY(readConfig(options.config, options));
    KERF_TRY(flags.apply());
  }
  if (Status sensible = completeCudaOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (Status sensible = checkSearchOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (Status sensible = completeProfilingOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  // A config may serve both training and a forward pass, so only the flag is refused.
  if (const Mesh &mesh = options.compile.mesh;
      command->execute != trainCommand && !options.compile.train && !options.searches &&
      !options.model.ends_with(".mlir") && sizeOf(mesh, &RoleInfo::splitsLayers) == 1 &&
      flags.has("--microbatches")) {
    isUsage = true;
    return Error{"option '--microbatches' is for training and for pipelines",
                 "add an axis such as pp=2 to --mesh, or train"};
  }
  if (Status sensible = rt::checkGenerationOptions(options.run);
      command->execute == generateCommand && !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (command->watches()) {
    KERF_LET(launched, rt::findLaunchedRank());
    options.run.launched = std::move(launched);
  }
  if (Status sensible = rt::checkTrainOptions(options.run.train);
      command->execute == trainCommand && !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (command->execute == trainCommand)
    KERF_TRY(prepareToTrain(options));
  if (command->takesModel())
    KERF_TRY(checkOutputs(options, command->execute == compileCommand));
  // `plan` shows the search itself, and no mesh changes what `import` prints.
  if (options.searches && command->execute != planCommand && command->execute != importCommand) {
    options.compile.train |= command->execute == trainCommand;
    KERF_TRY(adoptBestPlan(options));
  }
  return command->execute(options);
}

/// The compiler is built without exceptions, so a failed allocation would otherwise abort.
[[noreturn]] static void exitOutOfMemory() {
  constexpr StringLiteral message = "error: out of memory\n";
  (void)!write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

} // namespace kerf::driver

int kerf::kerfMain(int argc, char **argv) {
  // Both then show as errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  exitIfAMappedFileShrinks();
  std::set_new_handler(driver::exitOutOfMemory);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { driver::exitOutOfMemory(); });

  bool isUsage = true;
  Status status = driver::execute(std::vector<std::string>(argv + 1, argv + argc), isUsage);
  if (status.ok())
    return 0;
  rt::printFailure(status.error());
  return isUsage ? 2 : 1;
}
