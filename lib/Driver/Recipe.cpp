#include "Recipe.h"

#include "kerf/Embed/Recipe.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Runtime/Train/Data.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

namespace kerf::driver {
namespace {

/// An error that the value of a recorded option can cause.
struct Blame {
  ErrorCode code;
  const char *flag;
  /// Otherwise the remedy is for someone who gave the flag.
  bool keepsRemedy = false;
};

constexpr Blame blames[] = {{ErrorCode::WrongFreezePattern, "--freeze"},
                            {ErrorCode::WrongNoDecayPattern, "--no-decay"},
                            {ErrorCode::NoDropoutRates, "--dropout"},
                            {ErrorCode::BatchSizeContradicted, "--batch-size"},
                            {ErrorCode::SeqLenContradicted, "--seq-len"},
                            {ErrorCode::BatchSizeDoesNotFit, "--batch-size", true},
                            {ErrorCode::SeqLenDoesNotFit, "--seq-len", true}};

} // namespace

Status prepareToTrain(Options &options) {
  rt::TrainRequest &train = options.run.train;
  if (!train.save.empty())
    rt::exitOnStopSignals();
  KERF_TRY(rt::settleCheckpointFolders(train));
  if (train.resume.empty())
    return {};
  const rt::NamedTexts stored = rt::readStoredOptions(train.resume);
  // A batch of safetensors has sizes of its own, but a data set has no batch size.
  const bool takesSizes = rt::holdsTokens(train);
  auto isDataSet = [&](const std::string &batchSize) {
    const Result<rt::DataShapes> data = rt::readDataShapes(train.data);
    int64_t size = 0;
    return data.ok() && !StringRef(batchSize).getAsInteger(10, size) && data->rows > size;
  };
  for (const Option &option : embed::compiledOptions(options.compile, options.import))
    if (auto found = stored.find(option.flag);
        found != stored.end() && !options.given.contains(option.key()) &&
        (takesSizes ||
         (option.is("--batch-size") ? isDataSet(found->second) : !option.is("--seq-len"))))
      KERF_TRY(option.field.set(
          {found->second, quote(option.flag) + " in the checkpoint " + quote(train.resume)}));
  return {};
}

Error blameStoredOptions(Options options, Error error) {
  const std::string &folder = options.run.train.resume;
  const Blame *blame = std::ranges::find(blames, error.code, &Blame::code);
  if (folder.empty() || blame == std::end(blames))
    return error;
  for (const Option &option : embed::compiledOptions(options.compile, options.import))
    if (option.is(blame->flag) && !option.isDefault() && !options.given.contains(option.key()))
      error.remedy = (blame->keepsRemedy && !error.remedy.empty() ? error.remedy + "; " : "") +
                     rt::explainStoredOption(option.flag, option.text(), folder);
  return error;
}

rt::NamedTexts identityOf(Job &job) {
  return embed::identityOf(job.module(), job.options.model, job.options.import);
}

void recordRecipe(Job &job, bool withIdentity) {
  embed::recordRecipe(job.module(), job.options.compile, job.options.import,
                      withIdentity ? identityOf(job) : rt::NamedTexts());
}

} // namespace kerf::driver
