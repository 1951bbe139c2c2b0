// Where a checkpoint keeps its weights, and in what form.
//
// Every checkpoint has a manifest, and a folder of shards with the optimizer's state (see
// Manifest.h). In kerf's own layout the weights are in those shards too. Any other layout gives
// them files of their own: one for each weight and each rank that is the first to hold a part of
// it. The layout names, writes and reads these files. kerf syncs them, keeps their checksums and
// replaces the checkpoint in one step, so every layout has the same guarantees.

#ifndef KERF_FORMATS_CHECKPOINT_CHECKPOINTLAYOUT_H
#define KERF_FORMATS_CHECKPOINT_CHECKPOINTLAYOUT_H

#include "kerf/Formats/Checkpoint/Manifest.h"

#include <filesystem>
#include <span>

namespace kerf::rt {

/// What one rank stores of one weight.
struct WeightFile {
  std::string path; ///< Inside the folder of the weights.
  int64_t writer;
  std::vector<size_t> bindings; ///< Those of the table that the writer has a piece of.
  DType dtype;
  bool isWhole;
  /// Set for reading. Give it all the file's bytes each time before its data is used.
  std::function<Status(std::string_view)> verify = {};
};

struct SavedWeights;
struct TrainedModel;

/// One object serves every run, from any thread, so it keeps no state.
class CheckpointLayout {
public:
  using IsSaved = std::function<bool(int64_t step)>;

  virtual ~CheckpointLayout() = default;

  /// What the manifest records, and finds the layout by.
  virtual std::string name() const = 0;

  /// The `path` of `file`. An error refuses the run before its first step.
  virtual Result<std::string> pathOf(const ShardTable &table, const WeightFile &file) const = 0;
  /// Whether `pathOf` could end in this name. Only such files are ever removed.
  virtual bool isWeightFile(const std::string &fileName) const = 0;
  /// `whole` is the dense weight, of the file's type, in which only the writer's elements are set.
  virtual Status write(const std::string &path, const ShardTable &table, const WeightFile &file,
                       const char *whole) const = 0;
  /// Each weight under its name, with the table's shape and its files' type.
  virtual Result<TensorFile> read(const std::string &weightFolder, const ShardTable &table,
                                  std::span<const WeightFile> files) const = 0;

  /// A C++ file that defines `kerfCheckpointLayout`, for an emitted project to carry. Without one,
  /// a plugin's layout serves only the CPU target.
  virtual std::string sourceFile() const { return ""; }

  // The rest is for a layout that *publishes*: once a checkpoint is committed, it moves files out
  // of the shard folder, to where another tool looks for them.

  /// Where the weights of a checkpoint of this layout are now.
  virtual std::string weightFolder(const std::string &folder, const Manifest &manifest) const;
  /// Whether those steps could be published. `held` is the folder's checkpoint, or null.
  virtual Status checkRoom(const std::string &folder, const Manifest *held,
                           const IsSaved &isSaved) const {
    return {};
  }
  /// On rank 0, after all ranks have written and before the manifest is renamed.
  virtual Status stage(const std::string &folder, const Manifest &manifest,
                       std::span<const WeightFile> files) const {
    return {};
  }

  // A folder may change its layout from one save to the next, so every layout gets these calls.

  /// Whether it may put something at or above this path inside a checkpoint's folder.
  virtual bool publishes(const std::filesystem::path &inside) const { return false; }
  /// These two refuse a folder that the other tool has saved in.
  virtual Status checkCanSave(const std::string &folder, const Manifest *held) const { return {}; }
  virtual Status checkCanResume(const std::string &folder, const Manifest *held) const {
    return {};
  }
  /// Makes the folder agree with the committed `manifest`. It is called again after a crash.
  virtual Status publish(const std::string &folder, const Manifest &manifest) const { return {}; }
  /// Removes what an old or unfinished shard folder staged or published, but for its weight files.
  virtual void discard(const std::filesystem::path &shardFolder, const Manifest &current) const {}
  /// The weights in a folder as it was published, or as the other tool wrote it. Null for others.
  virtual Result<std::unique_ptr<SavedWeights>> openPublished(const std::string &folder,
                                                              const TrainedModel *model) const;
};

/// kerf defines this in lib/Formats/Linked.cpp, and `kerf compile` writes it for each project.
std::vector<const CheckpointLayout *> linkedCheckpointLayouts();
/// Those, and the ones that were added.
std::vector<const CheckpointLayout *> checkpointLayouts();
/// False if another layout has that name. The layout must last as long as the process.
bool addCheckpointLayout(const CheckpointLayout &layout);
/// Null for kerf's own. An error names `folder`, if one is given.
Result<const CheckpointLayout *> findCheckpointLayout(const std::string &name,
                                                      const std::string &folder = "");
/// Refuses a folder with files of a layout that this program was compiled without.
Status checkLayoutIsLinked(const std::string &folder);

/// The folder in a shard folder that the weight files are written in.
constexpr const char *stagedWeightsName = "model";

/// Once the manifest lists shards only their ranks are tried, so a mesh that it merely claims costs
/// no time.
Result<std::vector<WeightFile>> weightFilesOf(const CheckpointLayout &layout,
                                              const Manifest &manifest);

/// Whether a checkpoint of any layout in `folder` has, or could come to have, a file at `path`.
bool isInCheckpoint(const std::string &folder, const std::string &path);

} // namespace kerf::rt

/// What the `sourceFile` of a layout defines.
extern "C" const kerf::rt::CheckpointLayout *kerfCheckpointLayout();

#endif // KERF_FORMATS_CHECKPOINT_CHECKPOINTLAYOUT_H
