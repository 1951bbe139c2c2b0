#include "kerf/Formats/Nanotron/Layout.h"

#include "Paths.h"
#include "Step.h"
#include "StepFolder.h"
#include "WeightFiles.h"
#include "Weights.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

namespace kerf::rt {

namespace nanotron {
namespace {

namespace fs = std::filesystem;

std::string parentOf(const std::string &folder) {
  return (fs::path(folder) / "..").lexically_normal();
}

/// The manifest of the checkpoint whose current step is in `folder`, if there is one.
std::optional<Manifest> manifestAbove(const std::string &folder) {
  const std::string parent = parentOf(folder), model = fs::path(folder) / modelName;
  if (!isPresent(model))
    return std::nullopt;
  Result<Manifest> above = Manifest::read(parent);
  if (!above.ok() || !isOfThisLayout(*above) || !areSameEntry(modelFolderOf(parent, *above), model))
    return std::nullopt;
  return std::move(*above);
}

/// Why a folder that has no manifest cannot be resumed.
Error onlyWeights(const std::string &folder) {
  if (manifestAbove(folder))
    return {quote(folder) + " has only the weights of the checkpoint " + quote(parentOf(folder)),
            "resume from that folder"};
  return {quote(folder) + " is in Nanotron's layout and has no manifest.json, so kerf has no "
                          "optimizer state, seed or place in the data to resume from; Nanotron's "
                          "own are pickles, which are never loaded",
          "give it as --weights, to start a new run from its weights"};
}

Result<std::unique_ptr<SavedWeights>> boxed(Result<SavedWeights> saved) {
  KERF_TRY(saved);
  return std::make_unique<SavedWeights>(std::move(*saved));
}

class Layout : public CheckpointLayout {
public:
  std::string name() const override { return std::string(format::nanotron); }

  Result<std::string> pathOf(const ShardTable &table, const WeightFile &file) const override {
    return pathOfWeightFile(table, file);
  }
  bool isWeightFile(const std::string &fileName) const override {
    return WeightPath::parse(fileName).has_value();
  }
  Status write(const std::string &path, const ShardTable &table, const WeightFile &file,
               const char *whole) const override {
    return writeWeightFile(path, table, file, whole);
  }
  Result<TensorFile> read(const std::string &weightFolder, const ShardTable &table,
                          std::span<const WeightFile> files) const override {
    std::vector<ListedFile> listed;
    for (const WeightFile &file : files)
      listed.push_back({file.path, file.verify});
    return openWeights(weightFolder, listed);
  }

  std::string weightFolder(const std::string &folder, const Manifest &manifest) const override {
    return modelFolderOf(folder, manifest);
  }
  Status checkRoom(const std::string &folder, const Manifest *held,
                   const IsSaved &isSaved) const override {
    return checkRoomToPublish(folder, held, isSaved);
  }
  Status stage(const std::string &folder, const Manifest &manifest,
               std::span<const WeightFile> files) const override {
    return nanotron::stage(folder, manifest, files);
  }
  bool publishes(const fs::path &inside) const override { return isPartOfCheckpoint(inside); }
  Status publish(const std::string &folder, const Manifest &manifest) const override {
    return nanotron::publish(folder, manifest);
  }
  void discard(const fs::path &shardFolder, const Manifest &current) const override {
    if (current.generation > 0)
      unpublish(shardFolder, current);
    unstage(shardFolder);
  }

  Status checkCanSave(const std::string &folder, const Manifest *held) const override {
    if (!isStepFolder(folder) && !findForeignStep(folder, held))
      return {};
    return Error{"cannot save a checkpoint in " + quote(folder) +
                     ", which holds weights in Nanotron's layout that no manifest there lists",
                 "save to another folder"};
  }

  Status checkCanResume(const std::string &folder, const Manifest *held) const override {
    if (!held)
      return isCheckpoint(folder) ? onlyWeights(folder) : Status();
    const std::optional<std::string> other = findForeignStep(folder, held);
    if (!other)
      return {};
    return Error{quote(folder) + " holds two checkpoints: kerf's of step " +
                     std::to_string(held->position.step) + ", and " + quote(*other) +
                     ", which latest.txt names",
                 "name that folder for its weights, or remove latest.txt to use kerf's"};
  }

  Result<std::unique_ptr<SavedWeights>> openPublished(const std::string &folder,
                                                      const TrainedModel *model) const override {
    // A step that is still in its checkpoint has checksums there.
    if (const std::optional<Manifest> above = manifestAbove(folder);
        above && !findForeignStep(parentOf(folder), &*above))
      return boxed(SavedWeights::openByManifest(parentOf(folder), model));
    if (isPresent(Manifest::pathIn(folder)) || !isCheckpoint(folder))
      return std::unique_ptr<SavedWeights>();
    if (model)
      return Error{"--model is for a checkpoint with a manifest.json, which " + quote(folder) +
                       " lacks",
                   "leave it out, or export the whole checkpoint if this folder was a step of one"};
    return boxed(openStep(folder));
  }
};

} // namespace
} // namespace nanotron

const CheckpointLayout &nanotronLayout() {
  static const nanotron::Layout layout;
  return layout;
}

const TensorSource &nanotronSource() {
  static const SavedWeightsSource source(format::nanotron);
  return source;
}

} // namespace kerf::rt
