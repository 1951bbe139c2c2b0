#include "kerf/Formats/Checkpoint/Extras.h"

#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Formats/Checkpoint/SavedWeights.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <algorithm>

namespace kerf::rt {
namespace {

constexpr const char *widenedKey = "widened", *transientKind = "transient";

std::string pathIn(const std::string &folder, const Manifest &manifest) {
  return manifest.shardFolder(folder) + "/" + extrasName;
}

/// "buffer/a.b" gives "buffer" and "a.b".
std::pair<std::string, std::string> splitKind(const std::string &key) {
  return {key.substr(0, key.find('/')), key.substr(key.find('/') + 1)};
}

Status keep(std::map<std::string, StoredTensor> &tensors, const std::string &name,
            const StoredTensor &tensor, DType dtype) {
  KERF_LET(copy, copyOf({name, tensor, isConvertible(tensor.dtype, dtype) ? dtype : tensor.dtype}));
  tensors[name] = std::move(copy);
  return {};
}

std::optional<DType> typeInConfig(const std::string &text) {
  const Json config = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  for (const char *key : {"dtype", "torch_dtype"})
    for (const auto &[dtype, name] : torchFloats)
      if (memberOf(config, key) == name)
        return dtype;
  return std::nullopt;
}

/// The files that a run starts from.
struct Origins {
  /// The type that the model has for a weight, whatever type the program keeps it in.
  std::optional<DType> typeOf(const Binding &weight, std::span<const Binding> all) const {
    if (auto found = model.entries.find(weight.name); found != model.entries.end())
      return found->second.dtype;
    // transformers keeps a router's bias in f32 under any config, since rounding it changes
    // choices.
    if (configured && isUntrainedBias(weight, all) && weight.name.ends_with("_bias"))
      return std::nullopt;
    if (configured || !isFloat(weight.dtype))
      return isFloat(weight.dtype) ? configured : std::nullopt;
    // As transformers does for a config that names no type.
    const Result<StoredTensor> stored = findMatchingTensor(weights, weight);
    return stored.ok() ? std::optional(stored->dtype) : std::nullopt;
  }

  ModelTensors model;
  TensorFile weights;
  std::optional<DType> configured;
};

void gatherTypes(Extras &extras, std::span<const Binding> bindings, const Origins &origins) {
  for (const Binding &weight : bindings) {
    if (weight.role != Role::Parameter || !isCheckpointed(weight))
      continue;
    auto known = extras.types.find(weight.name);
    const DType own = known != extras.types.end()
                          ? known->second
                          : origins.typeOf(weight, bindings).value_or(weight.dtype);
    if (own != weight.dtype)
      extras.types[weight.name] = own;
  }
}

Status gatherBuffers(Extras &extras, std::span<const Binding> bindings, const Origins &origins) {
  const ModelTensors &model = origins.model;
  std::set<std::string> bound;
  for (const Binding &binding : bindings) {
    if (binding.role != Role::Parameter)
      continue;
    bound.insert(binding.name);
    if (isCheckpointed(binding))
      bound.insert(binding.aliases.begin(), binding.aliases.end());
    auto isConstant = [&](const std::string &name) { return model.isConstant(name); };
    if (isCheckpointed(binding) && model.listsStateDict && isConstant(binding.name) &&
        std::ranges::all_of(binding.aliases, isConstant) && !hasState(binding.name, bindings))
      extras.transient.insert(binding.name);
    else if (model.listsStateDict)
      extras.transient.erase(binding.name);
    if (isCheckpointed(binding) || extras.find(binding))
      continue;
    KERF_LET(tensor, findMatchingTensor(origins.weights, binding));
    std::vector<std::string> names = binding.aliases;
    names.push_back(binding.name);
    for (const std::string &name : names) {
      const auto listed = model.entries.find(name);
      const DType dtype = listed == model.entries.end() ? tensor.dtype : listed->second.dtype;
      if (!model.isConstant(name)) {
        KERF_TRY(keep(extras.buffers, name, tensor, dtype));
        continue;
      }
      const StoredTensor *own = model.file.find(name);
      KERF_LET(isOwn, own ? areSameTensors(*own, tensor) : false);
      if (!isOwn)
        KERF_TRY(keep(extras.constants, name, tensor, dtype));
    }
  }

  // `state_dict` also has what the graph never reads, such as batch norm's count of batches.
  for (const auto &[name, entry] : model.entries) {
    if (!model.listsStateDict || !entry.isState || bound.contains(name) ||
        extras.buffers.contains(name))
      continue;
    const StoredTensor *given = origins.weights.find(name);
    if (const StoredTensor *tensor = given ? given : model.file.find(name))
      KERF_TRY(keep(extras.buffers, name, *tensor, entry.dtype));
  }
  return {};
}

} // namespace

Result<Extras> Extras::read(const std::string &folder, const Manifest &manifest) {
  Extras extras;
  if (manifest.extrasChecksum.empty())
    return extras;
  const std::string path = pathIn(folder, manifest);
  const Result<TensorFile> file = TensorFile::open(path);
  if (!file.ok() || file->mappings.empty() ||
      checksumText(file->mappings.front()->bytes()) != manifest.extrasChecksum)
    return Error{"the checkpoint's file " + quote(path) + " is damaged: " +
                     (file.ok() ? "it has the wrong checksum" : file.error().message),
                 "restore it from a copy, or use another checkpoint"};
  for (const auto &[key, tensor] : file->tensors)
    if (const auto [kind, name] = splitKind(key); kind != "file")
      KERF_TRY(
          keep(kind == "buffer" ? extras.buffers : extras.constants, name, tensor, tensor.dtype));
    else if (isCompanion(name))
      extras.companions[name].assign(tensor.data, *denseBytes(tensor.dtype, tensor.shape));
  for (const auto &[key, value] : file->metadata)
    if (const std::optional<DType> dtype = parseDType(value))
      extras.types[splitKind(key).second] = *dtype;
    else if (const auto [kind, name] = splitKind(key); kind == transientKind)
      extras.transient.insert(name);
  extras.isWidened = file->metadata.contains(widenedKey);
  return extras;
}

Result<Extras> Extras::read(const std::string &folder, const CheckpointReader &reader) {
  KERF_LET(extras, read(folder, reader.manifest));
  for (const std::string &name : reader.newlyFixed) {
    const StoredTensor tensor = reader.tensor(name);
    KERF_TRY(keep(extras.buffers, name, tensor, tensor.dtype));
  }
  return std::move(extras);
}

Status Extras::gather(std::span<const Binding> bindings, const RunOrigins &request) {
  Origins origins{ModelTensors::open(request.model.empty() ? request.weights : request.model),
                  {},
                  typeInConfig(request.config)};
  // A resumed run may name weights that are gone, as long as it needs nothing from them.
  Result<TensorFile> weights =
      openWeights(request.weights, bindings, request.model, request.trains);
  if (weights.ok())
    origins.weights = std::move(*weights);
  else
    origins.weights.whyNamesDiffer = weights.error();
  // As load_state_dict into a changed model would, this keeps only the buffers.
  if (request.allowsModelChange) {
    constants.clear();
    types.clear();
  }
  if (origins.model.listsStateDict)
    std::erase_if(buffers,
                  [&](const auto &entry) { return !origins.model.entries.contains(entry.first); });
  gatherTypes(*this, bindings, origins);
  isWidened = !types.empty() && request.isInF32;
  KERF_TRY(gatherBuffers(*this, bindings, origins));

  for (const std::string &path : {request.configFile, request.model, request.weights}) {
    KERF_LET(found, readCompanions(path));
    addMissing(companions, found);
  }
  if (weights.ok() && !request.weights.empty() && !checkpointMarker(request.weights).empty())
    if (const Result<SavedWeights> saved =
            SavedWeights::open(request.weights, nullptr, {request.model});
        saved.ok())
      addMissing(companions, saved->extras.companions);
  return {};
}

Status Extras::write(const std::string &folder, Manifest &manifest) const {
  std::vector<WholeTensor> tensors;
  for (const auto &[kind, kept] : {std::pair("buffer/", &buffers), {"constant/", &constants}})
    for (const auto &[name, tensor] : *kept)
      tensors.push_back({kind + name, tensor, tensor.dtype});
  for (const auto &[name, bytes] : companions)
    tensors.push_back(
        {"file/" + name, {DType::U8, {std::ssize(bytes)}, {1}, bytes.data()}, DType::U8});
  std::map<std::string, std::string> metadata;
  for (const auto &[name, dtype] : types)
    metadata["type/" + name] = dtypeName(dtype);
  for (const std::string &name : transient)
    metadata[transientKind + ("/" + name)] = "true";
  if (isWidened)
    metadata[widenedKey] = "true";
  if (tensors.empty() && metadata.empty())
    return {};

  const std::string path = pathIn(folder, manifest);
  KERF_TRY(writeTensors(path, tensors, metadata));
  KERF_LET(written, MappedFile::open(path));
  manifest.extrasChecksum = checksumText(written->bytes());
  return syncToDisk(path);
}

const StoredTensor *Extras::find(const Binding &binding) const {
  if (binding.role != Role::Parameter || isCheckpointed(binding))
    return nullptr;
  for (const auto *kept : {&buffers, &constants})
    if (auto found = kept->find(binding.name); found != kept->end())
      return &found->second;
  return nullptr;
}

DType Extras::exportedType(const std::string &name, DType stored) const {
  auto found = types.find(name);
  const DType own =
      found != types.end() && isConvertible(stored, found->second) ? found->second : stored;
  return isWidened && isHalf(own) ? DType::F32 : own;
}

} // namespace kerf::rt
