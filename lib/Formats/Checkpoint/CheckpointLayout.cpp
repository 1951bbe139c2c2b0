#include "kerf/Formats/Checkpoint/CheckpointLayout.h"

#include "kerf/Formats/Checkpoint/SavedWeights.h"
#include "kerf/Formats/TensorSource.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <mutex>
#include <set>

namespace kerf::rt {

std::string CheckpointLayout::weightFolder(const std::string &folder,
                                           const Manifest &manifest) const {
  return manifest.shardFolder(folder) + "/" + stagedWeightsName;
}

Result<std::unique_ptr<SavedWeights>>
CheckpointLayout::openPublished(const std::string &folder, const TrainedModel *model) const {
  return std::unique_ptr<SavedWeights>();
}

static std::mutex registryMutex;

static std::vector<const CheckpointLayout *> &registry() {
  static std::vector<const CheckpointLayout *> layouts = linkedCheckpointLayouts();
  return layouts;
}

std::vector<const CheckpointLayout *> checkpointLayouts() {
  const std::scoped_lock lock(registryMutex);
  return registry();
}

bool addCheckpointLayout(const CheckpointLayout &layout) {
  const std::scoped_lock lock(registryMutex);
  if (layout.name() == ownLayoutName)
    return false;
  for (const CheckpointLayout *known : registry())
    if (known->name() == layout.name())
      return known == &layout;
  registry().push_back(&layout);
  return true;
}

Result<const CheckpointLayout *> findCheckpointLayout(const std::string &name,
                                                      const std::string &folder) {
  if (name == ownLayoutName)
    return static_cast<const CheckpointLayout *>(nullptr);
  for (const CheckpointLayout *layout : checkpointLayouts())
    if (layout->name() == name)
      return layout;
  if (name == format::nanotron)
    KERF_TRY(findTensorSource(name, folder));
  return Error{"unknown checkpoint layout " + quote(name) +
                   (folder.empty() ? "" : " in " + quote(folder)),
               "give kerf the --backend-plugin that has it; a CUDA program reads it only if it "
               "trains with that backend, so for any other, 'kerf export' the weights"};
}

Status checkLayoutIsLinked(const std::string &folder) {
  if (nanotron::isCheckpoint(folder))
    KERF_TRY(findTensorSource(format::nanotron, folder));
  return {};
}

static std::vector<WeightFile> filesOf(const Manifest &manifest,
                                       const std::vector<size_t> &bindings) {
  const ShardTable &table = manifest.layout;
  std::vector<WeightFile> files;
  const std::vector<Manifest::Shard> &shards = manifest.shards;
  for (int64_t i = 0; i < (shards.empty() ? table.numRanks() : std::ssize(shards)); ++i) {
    const int64_t rank = shards.empty() ? i : shards[i].rank;
    std::vector<size_t> held;
    std::ranges::copy_if(bindings, std::back_inserter(held), [&](size_t index) {
      return pieceShape(table.bindings[index], rank).has_value();
    });
    if (!held.empty())
      files.push_back({"", rank, std::move(held)});
  }

  auto isSplit = [](const BoundDim &dim) { return groupSize(dim.axes) > 1; };
  const bool isWhole = files.size() == 1 && std::ranges::none_of(bindings, [&](size_t index) {
                         return std::ranges::any_of(table.bindings[index].dims, isSplit);
                       });
  for (WeightFile &file : files) {
    file.dtype = commonType(table, bindings);
    file.isWhole = isWhole;
  }
  return files;
}

Result<std::vector<WeightFile>> weightFilesOf(const CheckpointLayout &layout,
                                              const Manifest &manifest) {
  const ShardTable &table = manifest.layout;
  std::map<std::string, std::vector<size_t>> bindingsOf;
  for (size_t i = 0; i < table.bindings.size(); ++i)
    if (const Binding &binding = table.bindings[i];
        binding.role == Role::Parameter && *denseBytes(DType::U8, binding.shape) > 0)
      bindingsOf[binding.name].push_back(i);
  std::vector<WeightFile> all;
  std::set<std::string> paths;
  for (const auto &[name, bindings] : bindingsOf)
    for (WeightFile &file : filesOf(manifest, bindings)) {
      KERF_LET(path, layout.pathOf(table, file));
      if (!staysInside(path) || !paths.insert(path).second)
        return Error{"the checkpoint layout " + quote(layout.name()) + " puts " + quote(name) +
                         " in " + quote(path) + ", which is outside its folder or is taken",
                     "rename the weight, or save with --backend default"};
      file.path = path;
      all.push_back(std::move(file));
    }
  return all;
}

bool isInCheckpoint(const std::string &folder, const std::string &path) {
  auto isPart = [](const std::filesystem::path &inside) {
    return isShardFolderName(inside.begin()->native()) ||
           std::ranges::any_of(checkpointLayouts(), [&](const CheckpointLayout *layout) {
             return layout->publishes(inside);
           });
  };
  return isAtOrUnder(folder, path, isPart) || isAtOrUnder(Manifest::pathIn(folder), path);
}

} // namespace kerf::rt
