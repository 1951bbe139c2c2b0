// Which command was asked for, and with which options.

#include "CommandTable.h"
#include "Config.h"
#include "Job.h"
#include "Recipe.h"
#include "kerf/Driver/Driver.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/ReadFiles.h"
#include "kerf/Support/Wording.h"

#include "llvm/Support/ErrorHandling.h"

#include <csignal>
#include <unistd.h>

namespace kerf::driver {

/// An option and its value, in the order of the command line.
using Flags = std::vector<std::pair<const Option *, OrderedJson>>;

static Result<const Option *> findOption(const Command &command, StringRef flag) {
  std::vector<std::string> flags;
  for (const Option *option : command.options()) {
    if (option->flag == flag)
      return option;
    flags.push_back(option->flag.str());
  }
  return Error{"'kerf " + command.name.str() + "' has no option " + quote(flag),
               suggestName(flag, flags, "options")};
}

static Result<Flags> parseFlags(const Command &command, ArrayRef<StringRef> words,
                                std::string &model) {
  std::string usage = ("usage: kerf " + command.name + " " + command.usage).str();
  std::string operand = command.takesModel() ? "model" : "checkpoint";
  Flags flags;
  auto isGiven = [&](StringRef flag) {
    return llvm::any_of(flags, [&](const auto &entry) { return entry.first->flag == flag; });
  };
  for (size_t at = 0; at < words.size(); ++at) {
    if (!words[at].starts_with("-")) {
      if (!model.empty())
        return Error{"unexpected argument " + quote(words[at]) + " after the " + operand + " " +
                         quote(model),
                     usage};
      model = words[at];
      continue;
    }
    auto [flag, value] = words[at].split('=');
    bool hasValue = words[at].contains('=');
    KERF_LET(option, findOption(command, flag));
    if (isGiven(flag) && !flag.starts_with("--backend-"))
      return Error{"option " + quote(flag) + " is given twice", "give it once"};
    if (option->placeholder.empty() && hasValue)
      return Error{"option " + quote(flag) + " takes no value"};
    if (option->placeholder.empty()) {
      flags.emplace_back(option, true);
      continue;
    }
    if (!hasValue && (at + 1 == words.size() || words[at + 1].starts_with("--")))
      return Error{"option " + quote(flag) + " needs a value",
                   ("write " + flag + " " + option->placeholder).str()};
    flags.emplace_back(option, (hasValue ? value : words[++at]).str());
  }
  if (model.empty())
    return Error{"no " + operand + " was given", usage};
  for (StringRef flag : command.required)
    if (!isGiven(flag))
      return Error{"option " + quote(flag) + " is required", usage};
  for (const Option &option : trainingOptions())
    if (isGiven(option.flag) && command.execute != trainCommand && !isGiven("--train"))
      return Error{"option " + quote(option.flag) + " is for training", "add --train"};
  return flags;
}

static Status setAll(const Flags &flags, Options &options) {
  for (const auto &[option, value] : flags)
    KERF_TRY(option->apply(options, {value, true, "option " + quote(option->flag)}));
  return {};
}

static bool hasFlag(const Flags &flags, StringRef name) {
  return llvm::any_of(flags, [&](const auto &flag) { return flag.first->flag == name; });
}

static Status completeCudaOptions(const Command &command, const Flags &flags, Options &options) {
  if (command.execute == compileCommand || command.execute == planCommand) {
    if (hasFlag(flags, "--tf32"))
      return Error{"--tf32 is chosen for each run, and is not compiled in",
                   "give it to the project's executable"};
    options.run.tf32 = false;
  }
  if (options.target == "cuda")
    return {};
  // A config's keys say how to run CUDA, and so yield to --target cpu.
  auto insists = [&](StringRef flag) {
    return hasFlag(flags, flag) || !hasFlag(flags, "--target");
  };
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
  if (options.searches && command.execute == layoutMapCommand)
    return Error{"a layout map is for a mesh that is given, and --auto searches for one",
                 "find it with 'kerf plan --auto -o FILE', and give that file as --config"};
  if (options.searches)
    return {};
  if (hasFlag(flags, "--devices"))
    return Error{"option '--devices' is for the search", "add --auto, or give --mesh in its place"};
  if (command.execute == planCommand && !options.output.empty())
    return Error{"option '-o' of 'kerf plan' writes the winner of a search as a config",
                 "add --auto --devices N; to keep a report, redirect the output or use --html"};
  return {};
}

static Status completeWatchOptions(const Command &command, const Flags &flags, Options &options) {
  if (!command.watches("--stats"))
    return {};
  std::string &modules = options.compile.statsModules;
  if (!options.run.statistics.file.empty())
    modules = modules.empty() ? ".*" : modules;
  else if (hasFlag(flags, "--stats-modules"))
    return Error{"--stats-modules has no file to write to", "add --stats FILE"};
  else
    modules.clear(); // A config's pattern costs nothing until it is wanted.
  if (command.execute == profileCommand)
    options.run.profile.folder = options.output;
  return rt::checkWatchOptions(options.run, options.report);
}

/// Sets `isUsage` to false once the fault can no longer be the command line's.
static Status execute(ArrayRef<StringRef> words, bool &isUsage) {
  auto asksForHelp = [](StringRef word) { return word == "--help" || word == "-h"; };
  if (words.empty())
    return Error{"no command was given", "see 'kerf --help'"};
  if (words[0] == "--version")
    return print("kerf " KERF_VERSION "\n");
  bool isHelp = words[0] == "help" || asksForHelp(words[0]);
  if (isHelp && words.size() == 1)
    return print(help());
  KERF_LET(command, findCommand(words[isHelp ? 1 : 0]));
  if (isHelp || llvm::any_of(words, asksForHelp))
    return print(help(*command));

  Options options;
  KERF_LET(flags, parseFlags(*command, words.drop_front(), options.model));
  KERF_TRY(setAll(flags, options));
  isUsage = false;
  for (const std::string &plugin : options.backendPlugins)
    KERF_TRY(BackendRegistry::global().load(plugin));
  if (!options.config.empty()) {
    KERF_TRY(readConfig(options.config, options));
    KERF_TRY(setAll(flags, options));
  }
  if (Status sensible = completeCudaOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (Status sensible = checkSearchOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  if (Status sensible = completeWatchOptions(*command, flags, options); !sensible.ok()) {
    isUsage = true;
    return sensible;
  }
  // A config may serve both training and a forward pass, so only the flag is refused.
  if (const Mesh &mesh = options.compile.mesh;
      command->execute != trainCommand && !options.compile.train && !options.searches &&
      !options.model.ends_with(".mlir") && mesh.find("pp").value_or(Axis{0, 1}).size == 1 &&
      llvm::any_of(flags, [](const auto &flag) { return flag.first->flag == "--microbatches"; })) {
    isUsage = true;
    return Error{"option '--microbatches' is for training and for pipelines",
                 "add an axis such as pp=2 to --mesh, or train"};
  }
  if (command->name == "run" || command->name == "train" || command->name == "profile") {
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
  Status status = driver::execute(SmallVector<StringRef>(argv + 1, argv + argc), isUsage);
  if (status.ok())
    return 0;
  rt::printFailure(status.error());
  return isUsage ? 2 : 1;
}
