#include "kerf/Formats/Export/Export.h"

#include "Adapter.h"
#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/Checkpoint/SavedWeights.h"
#include "kerf/Formats/HuggingFace/Experts.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include <algorithm>

namespace kerf::rt {

namespace fs = std::filesystem;

/// What `state_dict` has, with a tied group once unless `repeatsTies`.
static std::vector<WholeTensor> stateOf(const SavedWeights &saved, bool repeatsTies) {
  std::vector<WholeTensor> state;
  for (const auto &[name, tensor] : saved.file.tensors) {
    if (saved.extras.constants.contains(name) || saved.extras.transient.contains(name))
      continue;
    const DType dtype = saved.extras.exportedType(name, tensor.dtype);
    state.push_back({name, tensor, dtype});
    if (auto aliases = saved.aliases.find(name); repeatsTies && aliases != saved.aliases.end())
      for (const std::string &alias : aliases->second)
        state.push_back({alias, tensor, dtype});
  }
  return state;
}

static Status writeWeights(const std::vector<WholeTensor> &state, const std::string &path) {
  // transformers 4 refuses a file that does not say which framework it is for.
  return writeTensors(path, state, {{"format", "pt"}});
}

/// from_pretrained converts the weights to the config's type, so that must be the one they have.
static void declareType(Json &config, const std::vector<WholeTensor> &state) {
  std::map<DType, int64_t> elements;
  for (const WholeTensor &tensor : state)
    elements[tensor.dtype] += *denseBytes(DType::U8, tensor.stored.shape);
  const char *name = std::ranges::max_element(torchFloats, {}, [&](const auto &type) {
                       return elements[type.first];
                     })->second;
  if (config.contains("torch_dtype"))
    config["torch_dtype"] = name;
  if (config.contains("dtype") || !config.contains("torch_dtype"))
    config["dtype"] = name;
}

static Status writeFiles(const fs::path &folder, const std::vector<WholeTensor> &state,
                         const Companions &companions, const Json &config) {
  KERF_TRY(writeWeights(state, folder / "model.safetensors"));
  for (const auto &[name, contents] : companions) {
    KERF_TRY(makeFolder((folder / name).parent_path()));
    KERF_TRY(writeFile(folder / name, contents));
  }
  // Nothing takes the folder for a model until it has a config, so that comes last.
  return writeFile(folder / "config.json", config.dump(2) + "\n");
}

static Status writeDirectory(const SavedWeights &saved, const fs::path &folder, Json config,
                             const Companions &companions) {
  std::error_code code;
  const bool isNew = fs::create_directories(folder, code);
  if (code)
    return Error{"cannot create " + quote(folder.string()) + ": " + code.message()};
  // The likeliest thing to be there is the model that training started from.
  if (!fs::is_empty(folder, code))
    return Error{quote(folder.string()) + " is not empty", "export to a new folder"};

  // Under such a config, transformers would draw the missing head at random.
  std::vector<WholeTensor> state =
      stateOf(saved, /*repeatsTies=*/memberOf(config, "tie_word_embeddings") == false);
  if (const Json &type = memberOf(config, "model_type"); type.is_string())
    state = unstackExperts(state, type.get<std::string>());
  declareType(config, state);
  const Status status = writeFiles(folder, state, companions, config);
  if (!status.ok()) {
    fs::remove(folder / "model.safetensors", code);
    for (const auto &[name, contents] : companions)
      for (fs::path path = name; !path.empty(); path = path.parent_path())
        fs::remove(folder / path, code);
    if (isNew)
      fs::remove(folder, code);
  }
  return status;
}

constexpr const char *addModel =
    "add --model with the model that was trained, and --weights if its run was given any";

/// Before version 3, a model from the meta device was saved with an untrained copy of its tied
/// embedding. Only a config can show that it is one.
static Status checkEmbeddingIsTrained(const SavedWeights &saved, const Json &config) {
  for (const std::string &name : saved.possibleCopies)
    if (const std::vector<int64_t> &shape = saved.file.tensors.at(name).shape;
        memberOf(config, "tie_word_embeddings") == true && shape.size() == 2 &&
        memberOf(config, "vocab_size") == shape.front())
      return Error{"the config ties the embedding, but the checkpoint " + quote(saved.file.path) +
                       " has " + quote(name) + " as a copy that was never trained",
                   addModel};
  return {};
}

static std::vector<std::string> describeGaps(const SavedWeights &saved) {
  if (!saved.isIncomplete)
    return saved.notes;
  std::vector<std::string> notes = {
      quote(saved.file.path) + " is of version 1 or 2, which recorded no persistent buffers, types "
                               "or tokenizer, so the export lacks any that the model has"};
  if (!saved.possibleCopies.empty())
    notes.push_back("training never changed " + quoteAll(saved.possibleCopies) +
                    ", which is wrong for any that the model ties to another weight");
  notes.push_back(std::string("to complete the export, ") + addModel);
  return notes;
}

/// The weights in `state` that are not known to be as they were when training began.
static Result<std::set<std::string>> findChanged(const SavedWeights &saved,
                                                 const std::vector<WholeTensor> &state) {
  std::set<std::string> changed;
  for (const WholeTensor &tensor : state)
    if (!saved.extras.buffers.contains(tensor.name))
      changed.insert(tensor.name);
  for (const FrozenWeights::Weight &weight : saved.frozen.weights) {
    if (!changed.contains(weight.name))
      continue;
    KERF_LET(now, weight.isLeftOut || weight.fingerprint.empty()
                      ? weight.fingerprint
                      : fingerprintOf(saved.file.tensors.at(weight.name), /*readsAll=*/true));
    if (now == weight.fingerprint)
      changed.erase(weight.name);
  }
  return changed;
}

static bool namesFolder(const std::string &path) {
  std::error_code ignored;
  return path.ends_with('/') || fs::is_directory(path, ignored);
}

static bool namesAdapter(const std::string &path) {
  return fs::path(path).filename() == adapterWeightsName;
}

static Status writeTrained(SavedWeights &saved, const std::string &output) {
  std::vector<WholeTensor> state = stateOf(saved, /*repeatsTies=*/false);
  KERF_LET(changed, findChanged(saved, state));
  std::vector<std::string> stateless;
  std::ranges::set_difference(changed, saved.withState, std::back_inserter(stateless));
  if (!stateless.empty())
    saved.notes.push_back("the export also has " + quoteAll(stateless) +
                          ", which training may have changed without optimizer state");
  if (namesAdapter(output)) {
    KERF_LET(adapter, asAdapter(std::move(state), changed));
    return writeWeights(adapter, output);
  }
  std::erase_if(state, [&](const WholeTensor &tensor) { return !changed.contains(tensor.name); });
  return writeWeights(state, output);
}

static Status writeExport(SavedWeights &saved, const std::string &checkpoint,
                          const std::string &output, const ExportOptions &options) {
  const std::string &modelConfig = options.modelConfig;
  const Result<Json> own =
      parseJson(saved.modelConfig.ok() ? *saved.modelConfig : "{}", checkpoint);
  if (own.ok())
    KERF_TRY(checkEmbeddingIsTrained(saved, *own));
  if (saved.includes(output))
    return Error{quote(output) + " is a part of the checkpoint", "write to another file"};
  for (const std::string &base : {saved.frozen.base, options.model ? "" : options.weights})
    KERF_TRY(checkBaseIsKept(base, "-o", output));
  if (saved.lacksExtras)
    return Error{quote(checkpoint) +
                     " has only the weights of a checkpoint, which keeps the "
                     "model's buffers, types and tokenizer beside its manifest.json",
                 "export the whole checkpoint, of which this folder was a step"};
  if (!namesFolder(output)) {
    if (!modelConfig.empty())
      return Error{"--model-config is for a directory, but " + quote(output) + " names a file",
                   "end the path with '/'"};
    return options.isTrainedOnly ? writeTrained(saved, output)
                                 : writeWeights(stateOf(saved, /*repeatsTies=*/false), output);
  }
  // transformers would fill in every weight at random, with no more than a warning.
  if (saved.file.whyNamesDiffer)
    return *saved.file.whyNamesDiffer;
  if (modelConfig.empty() && isPresent(fs::path(output) / adapterConfigName))
    return Error{quote(output) + " is an adapter's folder, since it has " + adapterConfigName,
                 "add --trained-only, or write the whole model to another folder"};
  if (modelConfig.empty())
    KERF_TRY(saved.modelConfig);
  KERF_LET(config, modelConfig.empty() ? parseJson(*saved.modelConfig, checkpoint)
                                       : readPythonJson(modelConfig));
  if (!config.is_object())
    return Error{quote(modelConfig) + " is not a model's config: it holds no JSON object"};
  KERF_TRY(checkEmbeddingIsTrained(saved, config));
  if (own.ok()) {
    const Json &trained = memberOf(*own, "model_type"), &given = memberOf(config, "model_type");
    if (trained.is_string() && !given.is_string())
      return Error{quote(modelConfig) + " has no 'model_type', but the checkpoint was trained as " +
                       trained.dump(),
                   "leave --model-config out, or export to one .safetensors file"};
  }
  KERF_LET(companions, readCompanions(modelConfig));
  addMissing(companions, saved.extras.companions);
  return writeDirectory(saved, output, config, companions);
}

Status exportCheckpoint(const std::string &checkpoint, const std::string &output,
                        const ExportOptions &options) {
  std::string path = output;
  BaseRequest base{options.weights};
  if (options.isTrainedOnly) {
    if (!options.modelConfig.empty())
      return Error{"--model-config is for a whole model, and --trained-only writes a part",
                   "give one of the two"};
    if (namesFolder(output) && !isPresent(fs::path(output) / adapterConfigName))
      return Error{"--trained-only writes no whole model, and the folder " + quote(output) +
                       " has no " + adapterConfigName,
                   "name a file, or save peft's config in that folder first"};
    if (namesFolder(output))
      path = fs::path(output) / adapterWeightsName;
    base.isNeeded = [&](const std::string &name) {
      return namesAdapter(path) && belongsToAdapter(name);
    };
  }
  KERF_LET(saved, SavedWeights::open(checkpoint, options.model, base));
  KERF_TRY(writeExport(saved, checkpoint, path, options));
  if (options.note)
    std::ranges::for_each(describeGaps(saved), options.note);
  return {};
}

} // namespace kerf::rt
