#include "Recipe.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Runtime/Recipe.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/StopSignals.h"
#include "kerf/Support/Wording.h"
#include "kerf/Target/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <set>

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

std::string hashOf(StringRef bytes) { return llvm::utohexstr(llvm::xxh3_64bits(bytes)); }

/// What no size of the inputs changes, and every format spells alike.
void addLayerTraits(func::FuncOp model, rt::NamedTexts &identity) {
  std::map<std::string, std::set<std::string>> values;
  model.walk([&](Operation *op) {
    if (auto attention = dyn_cast<AttentionOp>(op)) {
      const int64_t size = cast<ShapedType>(attention.getQuery().getType())
                               .getDimSize(attention.getSpec().find('d'));
      values["the size of an attention head"].insert(std::to_string(size));
    } else if (auto norm = dyn_cast<NormOp>(op)) {
      values["the epsilon of a norm"].insert(
          llvm::formatv("{0:e3}", norm.getEps().convertToDouble()));
    }
  });
  for (const auto &[name, all] : values)
    identity[name] = llvm::join(all, " or ");
}

/// An export keeps some of its config in buffers, such as the rotary frequencies.
void addBufferTraits(Job &job, rt::NamedTexts &identity) {
  auto own = job.module()->getAttrOfType<StringAttr>(attr::weights);
  const Result<rt::TensorFile> file = rt::TensorFile::open(own ? own.str() : "");
  if (!file.ok())
    return;
  for (NamedTensor tensor : NamedTensor::all(job.model()))
    if (const rt::StoredTensor *stored =
            tensor.isParameter() && !tensor.isWeight() ? file->find(tensor.name()) : nullptr;
        stored && stored->data && stored->pieces.empty())
      identity[std::string(rt::trait::buffer) + quote(tensor.name()) + " (" +
               formatShape(stored->shape) + " " + std::string(rt::dtypeName(stored->dtype)) + ")"] =
          hashOf(StringRef(stored->data,
                           *rt::viewBytes(stored->dtype, stored->shape, stored->strides)));
}

rt::NamedTexts identityOf(Job &job) {
  const std::string &path = job.options.model;
  const bool isFolder = llvm::sys::fs::is_directory(path);
  rt::NamedTexts identity;
  if (const Result<Json> config = isFolder                  ? readJson(path + "/config.json")
                                  : path.ends_with(".json") ? readJson(path)
                                                            : Json();
      config.ok() && config->is_object())
    identity[rt::trait::config] = config->dump(-1, ' ', false, Json::error_handler_t::replace);
  else
    addBufferTraits(job, identity);
  addLayerTraits(job.model(), identity);

  std::string text;
  llvm::raw_string_ostream stream(text);
  job.model().print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
  identity[rt::trait::graph] = hashOf(text);

  std::string &context = identity[rt::trait::graphContext];
  context =
      "kerf " KERF_VERSION ", " + (isFolder ? "a folder" : llvm::sys::path::extension(path).str());
  if (const std::string dropout = compiledOptions(job.options)["dropout"]; !dropout.empty())
    context += ", dropout " + dropout;
  for (NamedTensor tensor : NamedTensor::all(job.model()))
    if (tensor.isInput())
      context += ", " + tensor.name() + " " + formatShape(tensor.globalShape().vec());
  return identity;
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
        (takesSizes || (key != "batch_size" && key != "seq_len")))
      KERF_TRY(option.apply(options,
                            {OrderedJson(found->second), true,
                             quote(option.flag) + " in the checkpoint " + quote(train.resume)}));
  }
  return {};
}

void recordRecipe(Job &job) {
  rt::NamedTexts options;
  for (const auto &[key, value] : compiledOptions(job.options))
    if (!value.empty())
      options[findKey(key)->flag.str()] = value;
  attachRecipe(job.module(), options, identityOf(job));
}

} // namespace kerf::driver
