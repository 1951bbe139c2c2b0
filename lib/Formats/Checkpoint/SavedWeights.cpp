#include "kerf/Formats/Checkpoint/SavedWeights.h"

#include "../Nanotron/Llama.h"
#include "../Nanotron/Paths.h"
#include "../Nanotron/Slices.h"
#include "../Nanotron/Weights.h"
#include "../../Runtime/Sources.h"
#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Support/Disk.h"
#include "../Nanotron/StepFolder.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Support/PythonJson.h"
#include "kerf/Support/Wording.h"

#include <algorithm>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

Error noConfig(const std::string &folder) {
  return {quote(folder) + " was not trained from a Hugging Face model, so there is no config.json",
          "add --model-config FILE, or export to one .safetensors file"};
}

std::vector<std::string> findPossibleCopies(const CheckpointReader &reader,
                                            const TensorFile &weights) {
  std::set<std::vector<int64_t>> trainedShapes;
  std::vector<std::string> untrained;
  for (const auto &[name, tensor] : weights.tensors)
    if (reader.wasTrained(name))
      trainedShapes.insert(tensor.shape);
    else
      untrained.push_back(name);
  std::erase_if(untrained, [&](const std::string &name) {
    return !trainedShapes.contains(weights.tensors.at(name).shape);
  });
  return untrained;
}

/// Adds what a run that resumed with `model` would save.
Status complete(SavedWeights &saved, const CheckpointReader &reader, const TrainedModel &model) {
  Program program = model.parameters;
  const ModelTensors own = ModelTensors::open(model.path);
  std::erase_if(program.bindings, [&](const Binding &binding) {
    return !isCheckpointed(binding) && own.isConstant(binding.name);
  });
  for (Binding &binding : program.bindings)
    if (isCheckpointed(binding) && reader.has(binding.name)) {
      binding.dtype = reader.tensor(binding.name).dtype;
    } else if (isCheckpointed(binding)) {
      KERF_LET(weights, openWeights(model.weights, program, model.path));
      KERF_LET(tensor, findMatchingTensor(weights, binding));
      KERF_LET(copy, copyOf({binding.name, tensor, tensor.dtype}));
      saved.file.tensors[binding.name] = std::move(copy);
    }
  saved.notes = reader.describeMigration();
  RunRequest request;
  request.weights = model.weights;
  request.model = model.path;
  return saved.extras.gather(program, request, reader.manifest.modelConfig);
}

Result<SavedWeights> openOwn(const std::string &folder, const TrainedModel *model) {
  KERF_LET(opened, CheckpointReader::open(folder));
  if (model && !opened.manifest.isOlder())
    return Error{"--model is for a checkpoint of version 1 or 2, and " + quote(folder) +
                     " already has all that an export needs",
                 "leave it out"};
  if (model)
    KERF_TRY(opened.match(model->parameters, model->path));
  const auto reader = std::make_shared<const CheckpointReader>(std::move(opened));
  const Manifest &manifest = reader->manifest;
  SavedWeights saved{{.path = folder}, manifest.modelConfig};
  if (manifest.modelConfig.empty())
    saved.modelConfig = noConfig(folder);
  for (const Binding &part : (model ? model->parameters : manifest.layout).bindings)
    if (part.role == Role::Parameter && isCheckpointed(part) && reader->has(part.name)) {
      StoredTensor tensor = reader->tensor(part.name);
      tensor.assemble = [reader, inner = tensor.assemble](const Bounds &wanted, char *whole) {
        return inner(wanted, whole);
      };
      saved.file.tensors[part.name] = std::move(tensor);
      saved.aliases[part.name] = part.aliases;
    }
  KERF_LET(extras, Extras::read(folder, *reader));
  saved.extras = std::move(extras);
  saved.isIncomplete = manifest.isOlder() && !model;
  if (model)
    KERF_TRY(complete(saved, *reader, *model));
  if (saved.isIncomplete)
    saved.possibleCopies = findPossibleCopies(*reader, saved.file);
  for (const auto *kept : {&saved.extras.buffers, &saved.extras.constants})
    saved.file.tensors.insert(kept->begin(), kept->end());
  std::vector<std::string> parts = {modelFolderOf(folder, manifest)};
  for (const Manifest::Shard &shard : manifest.shards)
    parts.push_back(manifest.shardPath(folder, shard.rank));
  saved.includes = [folder, parts](const std::string &path) {
    return isInCheckpoint(folder, path) ||
           std::ranges::any_of(parts, [&](const auto &part) { return isAtOrUnder(part, path); });
  };
  return saved;
}

Result<Json> readMetadata(const fs::path &step) {
  const std::string path = step / nanotron::metadataName;
  // Nanotron's converters write the weights and the config alone.
  if (!isPresent(path))
    return Json();
  KERF_LET(metadata, readJson(path));
  const Json &version = memberOf(metadata, "version");
  const Status status =
      nanotron::checkVersion(version.is_string() ? version.get<std::string>() : "");
  if (!status.ok())
    return Error{quote(path) + " " + status.error().message, status.error().remedy};
  return std::move(metadata);
}

/// Only a step that kerf saved lists its weights.
Status checkIsWhole(const std::string &step, const Json &metadata, const TensorFile &weights) {
  std::vector<std::string> missing;
  for (const Json &name : memberOf(memberOf(metadata, "custom_metas"), "kerf_weights"))
    if (name.is_string() && !weights.tensors.contains(name.get<std::string>()))
      missing.push_back(name.get<std::string>());
  if (missing.empty())
    return {};
  return Error{quote(step) + " lacks the files of " + quoteAll(missing),
               "copy the whole folder of the step, from every host that saved a part of it"};
}

Result<SavedWeights> openNanotrons(const std::string &folder) {
  KERF_LET(step, nanotron::findStepFolder(folder));
  const fs::path root(step), configPath = root / nanotron::configName;
  KERF_LET(metadata, readMetadata(root));
  KERF_LET(files, nanotron::listFiles(root / nanotron::modelName));
  KERF_LET(weights, nanotron::openWeights(root / nanotron::modelName, files));
  KERF_TRY(checkIsWhole(step, metadata, weights));
  KERF_LET(config, isPresent(configPath) ? readPythonJson(configPath) : Json());

  SavedWeights saved{std::move(weights), noConfig(folder)};
  saved.file.path = step;
  saved.lacksExtras = memberOf(memberOf(metadata, "custom_metas"), "kerf_extras") == true;
  saved.includes = [folder, root](const std::string &path) {
    return isAtOrUnder(folder, path, nanotron::isPartOfCheckpoint) ||
           isAtOrUnder(root, path, nanotron::isPartOfStep) ||
           isAtOrUnder(root / nanotron::modelName, path);
  };
  auto isNanotronsName = [](const auto &entry) {
    return entry.first.find(".pp_block.") != std::string::npos;
  };
  if (std::ranges::none_of(saved.file.tensors, isNanotronsName)) {
    if (memberOf(config, "model_type").is_string())
      saved.modelConfig = config.dump();
    return saved;
  }

  KERF_LET(refusal, nanotron::translateLlama(step, config, saved.file));
  saved.file.whyNamesDiffer = refusal;
  const Result<Json> translated = refusal ? *refusal : nanotron::translateLlamaConfig(step, config);
  saved.modelConfig =
      translated.ok() ? Result<std::string>(translated->dump()) : translated.error();
  return saved;
}

} // namespace

std::string SavedWeights::markerIn(const std::string &folder) {
  // Other tools write files of that name too.
  if (const std::string path = Manifest::pathIn(folder); isPresent(path))
    if (const Result<Json> root = readJson(path); root.ok() && root->contains("kerf_checkpoint"))
      return fs::path(path).filename();
  if (!nanotron::isCheckpoint(folder))
    return "";
  return nanotron::isStepFolder(folder) ? nanotron::modelName : nanotron::latestName;
}

Result<SavedWeights> SavedWeights::open(const std::string &folder, const TrainedModel *model) {
  // A step that is still in its checkpoint has checksums there.
  const std::string parent = (fs::path(folder) / "..").lexically_normal();
  if (isPresent(fs::path(folder) / nanotron::modelName) && isPresent(Manifest::pathIn(parent))) {
    std::error_code ignored;
    const Result<Manifest> above = Manifest::read(parent);
    if (above.ok() && above->hasWeightFiles() && !findForeignStep(parent, &*above) &&
        fs::equivalent(modelFolderOf(parent, *above), fs::path(folder) / nanotron::modelName,
                       ignored))
      return openOwn(parent, model);
  }
  if (isPresent(Manifest::pathIn(folder)) || !nanotron::isCheckpoint(folder))
    return openOwn(folder, model);
  if (model)
    return Error{"--model is for a checkpoint with a manifest.json, which " + quote(folder) +
                     " lacks",
                 "leave it out, or export the whole checkpoint if this folder was a step of one"};
  return openNanotrons(folder);
}

} // namespace kerf::rt
