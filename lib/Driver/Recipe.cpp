#include "Recipe.h"

#include "Identity.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/Wording.h"
#include "kerf/Target/Program.h"

namespace kerf::driver {
namespace {

/// The compiled options that change what is learnt, by config key. One that is not set is empty.
/// The mesh and the like change only how, and are each run's own choice.
rt::NamedTexts compiledOptions(const Options &options) {
  auto size = [](std::optional<int64_t> value) { return value ? std::to_string(*value) : ""; };
  const std::optional<bool> drops = options.import.dropout;
  return {{"precision", options.compile.precision},
          {"freeze", options.compile.freeze},
          {"no_decay", options.compile.noDecay},
          {"dropout", drops ? (*drops ? "on" : "off") : ""},
          {"batch_size", size(options.import.batchSize)},
          {"seq_len", size(options.import.seqLen)}};
}

} // namespace

Status prepareToTrain(Options &options) {
  rt::TrainRequest &train = options.run.train;
  if (!train.save.empty())
    rt::exitOnStopSignals();
  KERF_TRY(rt::settleCheckpointFolders(train));
  if (train.resume.empty())
    return {};
  const rt::NamedTexts stored = rt::readStoredOptions(train.resume);
  // A batch of safetensors has sizes of its own.
  const bool takesSizes = rt::holdsTokens(train);
  for (const auto &[key, value] : compiledOptions(options)) {
    const Option &option = *findKey(key);
    if (auto found = stored.find(option.flag.str());
        found != stored.end() && !options.given.contains(key) &&
        (takesSizes || (key != "batch_size" && key != "seq_len"))) {
      KERF_TRY(option.apply(options,
                            {OrderedJson(found->second), true,
                             quote(option.flag) + " in the checkpoint " + quote(train.resume)}));
      // So that an error can still tell it from what the user gave.
      options.given.erase(key);
    }
  }
  return {};
}

Error blameStoredOptions(const Options &options, Error error) {
  const std::string &folder = options.run.train.resume;
  const StringRef message = error.message;
  for (const auto &[key, value] : compiledOptions(options)) {
    if (folder.empty() || value.empty() || options.given.contains(key))
      continue;
    const StringRef flag = findKey(key)->flag;
    const std::string origin = rt::explainStoredOption(flag.str(), value, folder);
    // An error that names the flag has a remedy for someone who gave it. Importers name the size.
    if (message.contains(flag))
      error.remedy = origin;
    else if ((key == "batch_size" && message.contains("batch")) ||
             (key == "seq_len" && message.contains("sequence")))
      error.remedy += (error.remedy.empty() ? "" : "; ") + origin;
  }
  return error;
}

void recordRecipe(Job &job) {
  rt::NamedTexts options;
  for (const auto &[key, value] : compiledOptions(job.options))
    if (!value.empty())
      options[findKey(key)->flag.str()] = value;
  attachRecipe(job.module(), options, identityOf(job));
}

} // namespace kerf::driver
