#include "kerf/Formats/HuggingFace/CheckpointFolder.h"

#include "kerf/Formats/HuggingFace/Experts.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

constexpr size_t maxIndexBytes = 32 << 20;
constexpr const char *saveAgain =
    "load the model in transformers and call save_pretrained; to plan or compile without weights, "
    "name its config.json";

/// What transformers' Trainer and accelerate save beside a model, some of it once for each rank.
bool isTrainersState(const fs::path &path) {
  std::string stem = path.stem();
  stem.erase(stem.find_last_not_of("0123456789_") + 1);
  constexpr std::string_view stems[] = {"custom_checkpoint", "optimizer",    "random_states",
                                        "rng_state",         "sampler",      "scaler",
                                        "scheduler",         "training_args"};
  return std::ranges::count(stems, stem) > 0;
}

/// Data and outputs have these extensions too, so the contents decide where the name does not.
bool holdsWeights(const fs::path &path) {
  const std::string name = path.filename();
  auto starts = [&](const char *stem) { return name.starts_with(stem); };
  auto ends = [&](const char *extension) { return name.ends_with(extension); };
  if (isTrainersState(path))
    return false;
  if (std::ranges::any_of(std::array{".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".gguf", ".onnx",
                                     ".distcp", ".index.json"},
                          ends))
    return true;
  if (!ends(".safetensors") && !ends(".bin"))
    return false;
  const bool hasUsualName = std::ranges::any_of(
      std::array{"model", "pytorch_model", "consolidated", "adapter_model"}, starts);
  const Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file.ok())
    return hasUsualName;
  // torch.save writes a zip, and once wrote a pickle that starts with a long integer.
  if (const std::string_view bytes = (*file)->bytes(); ends(".bin"))
    return hasUsualName || bytes.starts_with("PK\3\4") || bytes.starts_with("\x80\x02\x8a\x0a");
  const Result<TensorFile> tensors = TensorFile::open(path);
  if (!tensors.ok() || tensors->metadata.contains(resultsKey))
    return !tensors.ok();
  return hasUsualName || std::ranges::any_of(tensors->tensors, [](const auto &entry) {
           return entry.first.ends_with(".weight");
         });
}

/// The name of the first file that holds weights, or "".
std::string firstWeightsFile(const std::string &folder) {
  std::vector<fs::path> entries = entriesOf(folder);
  std::ranges::sort(entries);
  auto found = std::ranges::find_if(entries, holdsWeights);
  return found == entries.end() ? "" : found->filename().string();
}

Error explainAbsence(const std::string &folder) {
  std::string other = firstWeightsFile(folder);
  if (other.ends_with(".bin") || other.ends_with(".pt") || other.ends_with(".pth") ||
      other.ends_with(".ckpt"))
    return {quote(folder) + " has its weights in the pickle " + quote(other) +
                ", which could run any code and is never loaded",
            saveAgain};
  return {quote(folder) + " has neither " + singleWeightsName + " nor " + weightsIndexName +
              (other.empty() ? "" : ", only " + quote(other)),
          other.ends_with(".safetensors") && other.find("-of-") == std::string::npos
              ? "rename it to model.safetensors, or name the config.json and give it as --weights"
              : saveAgain};
}

Result<std::set<std::string>> listShards(const std::string &indexPath) {
  KERF_LET(text, MappedFile::open(indexPath));
  if (text->bytes().size() > maxIndexBytes)
    return Error{quote(indexPath) + " takes " + formatBytes(text->bytes().size()) +
                 ", and the limit is " + formatBytes(maxIndexBytes)};
  KERF_LET(index, parseJson(text->bytes(), indexPath));
  const Json &places = memberOf(index, "weight_map");
  if (!places.is_object() || places.empty())
    return Error{quote(indexPath) + " has no 'weight_map' from tensors to files", saveAgain};

  std::set<std::string> shards;
  for (const auto &entry : places.items()) {
    auto refuse = [&](const std::string &place) {
      return Error{quote(indexPath) + " puts " + quote(entry.key()) + " in " + place,
                   "a shard is a .safetensors file inside the index's folder"};
    };
    if (!entry.value().is_string())
      return refuse("something that is not a file name");
    std::string name = entry.value().get<std::string>();
    if (!staysInside(name))
      return refuse(quote(name) + ", which is outside the folder");
    if (!name.ends_with(".safetensors"))
      return refuse(quote(name) + ", which is not a safetensors file");
    shards.insert(fs::path(name).lexically_normal());
  }
  return shards;
}

Status addShard(TensorFile &checkpoint, const std::string &path) {
  // This also refuses a directory, which TensorFile::open would take for another checkpoint.
  Result<std::shared_ptr<MappedFile>> mapping = MappedFile::open(path);
  if (!mapping.ok())
    return Error{mapping.error().message,
                 "fetch the whole checkpoint; to plan or compile without it, name its config.json"};
  std::string_view start = (*mapping)->bytes().substr(0, 128);
  if (start.starts_with("version ") && start.find("\noid sha256:") != std::string_view::npos)
    return Error{quote(path) + " is a Git LFS pointer, not the weights", "run: git lfs pull"};
  mapping->reset();

  KERF_LET(shard, TensorFile::open(path));
  if (auto mark = shard.metadata.find(resultsKey); mark != shard.metadata.end())
    return Error{quote(path) + " holds the " + mark->second + " of a run of kerf, not weights",
                 "move it away; 'kerf export' writes the weights of a checkpoint"};
  checkpoint.tensors.merge(shard.tensors);
  if (!shard.tensors.empty())
    return Error{quote(path) + " holds " + quote(shard.tensors.begin()->first) +
                     ", and so does another shard",
                 "the folder mixes two checkpoints; save or fetch it again"};
  checkpoint.unusable.merge(shard.unusable);
  checkpoint.mappings.insert(checkpoint.mappings.end(), shard.mappings.begin(),
                             shard.mappings.end());
  return {};
}

/// A second save_pretrained may have left the first one's weights in the folder.
Status checkIsOneSet(const fs::path &root) {
  if (!checkpointMarker(root).empty())
    return Error{quote(root.native()) + " holds two sets of weights: a model's, in " +
                     (isPresent(root / singleWeightsName) ? singleWeightsName : weightsIndexName) +
                     ", and a training checkpoint's, in " + checkpointMarker(root),
                 "move one of them to a folder of its own"};
  if (!isPresent(root / singleWeightsName) || !isPresent(root / weightsIndexName))
    return {};
  if (const Result<std::set<std::string>> shards = listShards(root / weightsIndexName); shards.ok())
    for (const std::string &shard : *shards)
      if (shard != singleWeightsName && isPresent(root / shard))
        return Error{quote(root.native()) + " holds two sets of weights: " + singleWeightsName +
                         ", and the shards that " + weightsIndexName + " lists",
                     "remove the older of those two files"};
  return {};
}

Result<TensorFile> openFolder(const std::string &folder) {
  fs::path root(folder);
  if (isPresent(root / adapterConfigName))
    return Error{quote(folder) + " holds a PEFT adapter, which kerf does not apply",
                 "call merge_and_unload(), and save the result to a folder of its own"};

  if (hasPretrainedWeights(root))
    KERF_TRY(checkIsOneSet(root));

  std::set<std::string> shards = {singleWeightsName};
  if (!isPresent(root / singleWeightsName)) {
    if (!isPresent(root / weightsIndexName))
      return explainAbsence(folder);
    KERF_LET(listed, listShards(root / weightsIndexName));
    shards = std::move(listed);
  }

  TensorFile checkpoint;
  checkpoint.path = folder;
  checkpoint.mayLackPrefix = true;
  for (const std::string &shard : shards)
    KERF_TRY(addShard(checkpoint, root / shard));
  addLoadedNames(checkpoint);
  return checkpoint;
}

struct HuggingFaceSource : TensorSource {
  std::string_view format() const override { return format::huggingFace; }

  Result<TensorFile> open(const std::string &path) const override { return openFolder(path); }
};

} // namespace

const TensorSource &huggingFaceSource() {
  static const HuggingFaceSource source;
  return source;
}

bool hasCheckpoint(const std::string &folder) {
  return hasPretrainedWeights(folder) || !firstWeightsFile(folder).empty();
}

Status checkTrainingFolders(const std::string &model, const std::string &weights,
                            const std::string &save, bool startsAtRandom) {
  std::error_code ignored;
  if (startsAtRandom && fs::is_directory(model, ignored) && !checkpointMarker(model).empty())
    return Error{quote(model) + " has no model.safetensors, but holds a training checkpoint, in " +
                     checkpointMarker(model),
                 "give the folder to --resume or --weights; to start at random, name its "
                 "config.json"};
  for (const std::string &folder : {model, weights})
    if (fs::equivalent(folder, save, ignored) && hasPretrainedWeights(folder))
      return Error{"--save is " + quote(save) + ", which would then hold two sets of weights",
                   "save to another folder, or to one inside it"};
  return {};
}

} // namespace kerf::rt
