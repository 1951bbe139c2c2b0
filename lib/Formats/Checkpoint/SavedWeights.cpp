#include "kerf/Formats/Checkpoint/SavedWeights.h"

#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {
namespace {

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
  std::vector<Binding> bindings = model.parameters;
  const ModelTensors own = ModelTensors::open(model.path);
  std::erase_if(bindings, [&](const Binding &binding) {
    return !isCheckpointed(binding) && own.isConstant(binding.name);
  });
  for (Binding &binding : bindings)
    if (isCheckpointed(binding) && reader.has(binding.name)) {
      binding.dtype = reader.tensor(binding.name).dtype;
    } else if (isCheckpointed(binding)) {
      KERF_LET(weights, openWeights(model.weights, bindings, model.path));
      KERF_LET(tensor, findMatchingTensor(weights, binding));
      KERF_LET(copy, copyOf({binding.name, tensor, tensor.dtype}));
      saved.file.tensors[binding.name] = std::move(copy);
    }
  saved.notes = reader.describeMigration();
  return saved.extras.gather(
      bindings,
      {.model = model.path, .weights = model.weights, .config = reader.manifest.modelConfig});
}

/// Each has the type that it would have had in the shards.
void addLeftOut(SavedWeights &saved, const CheckpointReader &reader) {
  for (const auto &[name, tensor] : reader.base.tensors) {
    const FrozenWeights::Weight &weight = *reader.findFrozen(name);
    auto convertWhole = [whole = wholeOutput(name, weight.dtype, weight.shape),
                         stored = tensor](const Bounds &, char *buffer) {
      return readShard(whole, 0, stored, buffer);
    };
    saved.file.tensors[name] =
        tensor.dtype == weight.dtype
            ? tensor
            : StoredTensor::inShards(weight.dtype, weight.shape, convertWhole);
    saved.aliases[name] = weight.aliases;
  }
  saved.file.mappings = reader.base.mappings;
}

} // namespace

Error SavedWeights::noConfig(const std::string &folder) {
  return {quote(folder) + " was not trained from a Hugging Face model, so there is no config.json",
          "add --model-config FILE, or export to one .safetensors file"};
}

Result<SavedWeights> SavedWeights::openByManifest(const std::string &folder,
                                                  const TrainedModel *model,
                                                  const BaseRequest &base) {
  KERF_LET(opened, CheckpointReader::open(folder));
  if (model && !opened.manifest.isOlder())
    return Error{"--model is for a checkpoint of version 1 or 2, and " + quote(folder) +
                     " already has all that an export needs",
                 "leave it out"};
  if (model)
    KERF_TRY(opened.match(model->parameters, model->path));
  if (std::ranges::any_of(opened.manifest.frozen.weights, [&](const FrozenWeights::Weight &weight) {
        return weight.isLeftOut && (!base.isNeeded || base.isNeeded(weight.name));
      }))
    KERF_TRY(opened.openBase(base.weights));
  const auto reader = std::make_shared<const CheckpointReader>(std::move(opened));
  const Manifest &manifest = reader->manifest;
  SavedWeights saved{{.path = folder}, manifest.modelConfig};
  if (manifest.modelConfig.empty())
    saved.modelConfig = noConfig(folder);
  for (const Binding &part : model ? model->parameters : manifest.layout.bindings)
    if (part.role == Role::Parameter && isCheckpointed(part) && reader->has(part.name)) {
      StoredTensor tensor = reader->tensor(part.name);
      tensor.assemble = [reader, inner = tensor.assemble](const Bounds &wanted, char *whole) {
        return inner(wanted, whole);
      };
      saved.file.tensors[part.name] = std::move(tensor);
      saved.aliases[part.name] = part.aliases;
      if (reader->wasTrained(part.name))
        saved.withState.insert(part.name);
    }
  addLeftOut(saved, *reader);
  saved.frozen = manifest.frozen;
  KERF_LET(extras, Extras::read(folder, *reader));
  saved.extras = std::move(extras);
  saved.isIncomplete = manifest.isOlder() && !model;
  if (model)
    KERF_TRY(complete(saved, *reader, *model));
  if (saved.isIncomplete)
    saved.possibleCopies = findPossibleCopies(*reader, saved.file);
  for (const auto *kept : {&saved.extras.buffers, &saved.extras.constants})
    saved.file.tensors.insert(kept->begin(), kept->end());
  std::vector<std::string> parts;
  if (manifest.hasWeightFiles())
    parts.push_back(reader->weightFolder);
  for (const Manifest::Shard &shard : manifest.shards)
    parts.push_back(manifest.shardPath(folder, shard.rank));
  saved.includes = [folder, parts](const std::string &path) {
    return isInCheckpoint(folder, path) ||
           std::ranges::any_of(parts, [&](const auto &part) { return isAtOrUnder(part, path); });
  };
  return saved;
}

Result<SavedWeights> SavedWeights::open(const std::string &folder, const TrainedModel *model,
                                        const BaseRequest &base) {
  for (const CheckpointLayout *layout : checkpointLayouts()) {
    KERF_LET(published, layout->openPublished(folder, model));
    if (published)
      return std::move(*published);
  }
  return openByManifest(folder, model, base);
}

Result<TensorFile> SavedWeightsSource::openWithBase(const std::string &path,
                                                    const std::string &base) const {
  KERF_LET(saved, SavedWeights::open(path, nullptr, {base}));
  return std::move(saved.file);
}

const TensorSource &checkpointSource() {
  static const SavedWeightsSource source(format::checkpoint);
  return source;
}

} // namespace kerf::rt
