#include "ConfigFit.h"

#include "Recipe.h"
#include "UnreadWeights.h"
#include "kerf/Formats/CheckpointSource.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::driver {
namespace {

using llvm::formatv;

/// A Hugging Face config, which kerf has imported if it knows the architecture.
struct Described {
  explicit Described(const std::string &path) {
    const Result<Json> read = readPythonJson(path);
    if (!read.ok() || !read->is_object())
      return;
    config = *read;
    Options options;
    options.model = path;
    Job job(options);
    job.printsWarnings = false;
    if (job.import(/*atAnySize=*/true).ok()) {
      identity = identityOf(job);
      parameters = listParameters(job.model());
    }
    identity[rt::trait::config] = config.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  Json config;
  rt::NamedTexts identity;
  std::optional<rt::Program> parameters;
};

/// These three describe the first thing that does not fit, or return "".
std::string compareWeights(const rt::Program &parameters, const rt::TensorFile &weights) {
  std::set<std::string> names;
  for (const rt::Binding &binding : parameters.bindings) {
    std::vector<std::string> group = binding.aliases;
    group.push_back(binding.name);
    const rt::StoredTensor *stored = nullptr;
    for (const std::string &name : group)
      stored = stored ? stored : weights.find(name);
    names.insert(group.begin(), group.end());
    // An export repeats a tied embedding for a config that unties it.
    if (!stored && binding.name != "lm_head.weight" && binding.initial != rt::Initial::None)
      return "the weights lack its " + quote(binding.name);
    if (stored && stored->shape != binding.shape)
      return formatv("its {0} has the shape {1}, and the weight {2}", quote(binding.name),
                     formatShape(binding.shape), formatShape(stored->shape));
  }
  return rt::checkNoLayerIsLeftOver(names, weights).ok() ? "" : "the weights have more layers";
}

/// What can be said of an architecture that kerf cannot build.
std::string compareSizes(const Json &config, const rt::TensorFile &weights) {
  std::set<int64_t> sizes, lengths;
  std::map<std::string, int64_t> lists;
  for (const auto &[name, tensor] : weights.tensors) {
    sizes.insert(tensor.shape.begin(), tensor.shape.end());
    for (StringRef part : llvm::split(name, '.'))
      if (int32_t index = 0; !part.getAsInteger(10, index)) {
        int64_t &length = lists[name.substr(0, part.data() - name.data())];
        length = std::max(length, int64_t{index} + 1);
      }
  }
  for (int64_t length : llvm::make_second_range(lists))
    lengths.insert(length);
  // Layers that are in groups share their weights.
  const bool sharesLayers = config.contains("num_hidden_groups") || config.contains("depths");
  for (auto [key, found] : {std::pair("hidden_size", &sizes), {"num_hidden_layers", &lengths}})
    if (const Json &value = memberOf(config, key);
        value.is_number_integer() && !sharesLayers && !found->contains(value.get<int64_t>()))
      return formatv("its {0} is {1}, which the weights do not have", quote(key), value.dump());
  return "";
}

std::string compareWithConfig(const std::string &path, const rt::NamedTexts &identity,
                              const rt::TensorFile &weights) {
  const Described given(path);
  if (std::string changes = rt::describeContradictions(identity, given.identity); !changes.empty())
    return changes;
  return given.parameters ? compareWeights(*given.parameters, weights)
                          : compareSizes(given.config, weights);
}

Status refuse(const std::string &subject, const std::string &difference, const char *remedy) {
  if (difference.empty())
    return {};
  return Error{subject + ": " + difference,
               std::string(remedy) + "; if the change is meant, add --allow-model-change"};
}

Status checkWeights(Job &job) {
  const std::string &folder = job.options.run.weights, config = folder + "/config.json";
  if (!llvm::sys::fs::is_directory(folder) || llvm::sys::fs::equivalent(folder, job.options.model))
    return {};
  rt::NamedTexts origin = rt::readStoredIdentity(folder);
  if (origin.empty() && llvm::sys::fs::exists(config))
    origin = Described(config).identity;
  if (origin.empty())
    return {};
  return refuse("the weights " + quote(folder) + " are of another model",
                rt::describeContradictions(origin, identityOf(job)),
                "give the model that they belong to");
}

Status checkModelConfig(Job &job) {
  const std::string &path = job.options.run.train.modelConfig, &model = job.options.model;
  if (path.empty() || path == model || path == model + "/config.json")
    return {};
  rt::TensorFile shapes;
  for (const rt::Binding &binding : listParameters(job.model()).bindings) {
    shapes.tensors[binding.name].shape = binding.shape;
    for (const std::string &alias : binding.aliases)
      shapes.tensors[alias].shape = binding.shape;
  }
  return refuse(quote(path) + " does not describe " + quote(model),
                compareWithConfig(path, identityOf(job), shapes), "give that model's own config");
}

} // namespace

Status checkGivenWithModel(Job &job) {
  const rt::TrainRequest &train = job.options.run.train;
  if (train.allowModelChange)
    return {};
  // A resumed run takes its weights from the checkpoint, which has a stricter check.
  if (train.resume.empty())
    KERF_TRY(checkWeights(job));
  return checkModelConfig(job);
}

Status checkGivenWithCheckpoint(const Options &options) {
  const rt::TrainRequest &train = options.run.train;
  if (train.modelConfig.empty() || train.allowModelChange)
    return {};
  // The export itself says what is wrong with a checkpoint.
  const Result<rt::TensorFile> weights = rt::openWeightsOf(options.model, options.run.weights);
  if (!weights.ok() || weights->whyNamesDiffer)
    return {};
  return refuse(
      quote(train.modelConfig) + " does not describe the checkpoint " + quote(options.model),
      compareWithConfig(train.modelConfig, rt::readStoredIdentity(options.model), *weights),
      "give the config of the model that was trained, or export to one .safetensors file");
}

} // namespace kerf::driver
