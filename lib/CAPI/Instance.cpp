// Compiles a model into an instance.

#include "kerf-c/Instance.h"

#include "kerf/Embed/Executable.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Support/Flags.h"
#include "kerf/Support/Formatting.h"

using namespace kerf;

static void printWarning(const Error &warning) {
  llvm::errs() << "warning: " << warning.message << "\n"
               << (warning.remedy.empty() ? "" : "note: " + warning.remedy + "\n");
}

static Result<rt::InstanceHandle> compile(const char *path, const char *targetName,
                                          const char *const *given,
                                          const KerfPlacement &placement) {
  if (!path || !targetName)
    return Error{"the model or the target is null", "give a path, and a target such as \"cpu\""};
  KERF_LET(target, embed::findTarget(targetName));
  std::vector<std::string> words;
  while (given && *given)
    words.emplace_back(*given++);
  CompileOptions options;
  embed::Origin origin{path};
  const OptionTable table = joinTables({optionRows(options), optionRows(origin.import)});
  KERF_LET(flags,
           Flags::parse(words, {.name = "kerfInstanceCompile",
                                .usage = "give each flag and each value as a word of its own",
                                .options = table}));
  KERF_TRY(flags.apply());
  for (const Option &option : table) {
    if (flags.has(option.flag) && option.scope == Option::Training && !options.train)
      return Error{"option " + quote(option.flag) + " is for training", "add --train"};
    if (flags.has(option.flag) && option.has(Option::Decodes) && !options.decode)
      return Error{"option " + quote(option.flag) + " is for decoding", "add --decode"};
  }
  origin.import = embed::importFor(options, origin.import);

  const std::unique_ptr<MLIRContext> context = embed::makeContext(printWarning);
  KERF_LET(module, importModel(path, *context, origin.import));
  Report report;
  KERF_TRY(embed::planProgram(module, options, origin, report, {.warn = printWarning}));
  KERF_LET(executable, embed::Executable::build(*module, target, placement, path));
  return executable.create(placement);
}

const KerfError *kerfInstanceCompile(const char *model, const char *target,
                                     const char *const *flags, const KerfPlacement *placement,
                                     KerfInstance **instance) {
  return rt::createForC(instance, [&] {
    return compile(model, target, flags, placement ? *placement : KerfPlacement{});
  });
}
