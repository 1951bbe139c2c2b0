// The weights of whatever training saved: kerf in any layout, or a tool whose layout kerf knows.

#ifndef KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H
#define KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H

#include "kerf/Formats/Checkpoint/Extras.h"
#include "kerf/Formats/CheckpointSource.h"

#include <set>

namespace kerf::rt {

/// The model that a checkpoint was trained from. It has what versions 1 and 2 never recorded.
struct TrainedModel {
  std::string path, weights; ///< As --model and --weights.
  /// A binding of each whole weight, with its ties, and of each buffer.
  std::vector<Binding> parameters;
};

/// How to get the frozen weights that a checkpoint leaves out.
struct BaseRequest {
  std::string weights = {}; ///< Tried before the recorded path.
  /// If set, the base is opened only if this holds for one of them. Otherwise they are missing.
  std::function<bool(const std::string &)> isNeeded = {};
};

struct SavedWeights {
  /// `model` completes a checkpoint of kerf's own.
  static Result<SavedWeights> open(const std::string &folder, const TrainedModel *model = nullptr,
                                   const BaseRequest &base = {});
  /// The same, for the folder that has the manifest.
  static Result<SavedWeights> openByManifest(const std::string &folder, const TrainedModel *model,
                                             const BaseRequest &base = {});
  /// The `modelConfig` of a checkpoint that has none.
  static Error noConfig(const std::string &folder);

  /// The weights, which are in shards, and the extras' tensors. All keep what they need alive.
  TensorFile file;
  /// The text of a Hugging Face config, or why there is none.
  Result<std::string> modelConfig;
  /// Whether writing to a path would damage the checkpoint.
  std::function<bool(const std::string &)> includes;
  Extras extras = {};
  /// The folder is a step that was taken out of a checkpoint, and an export needs what stayed.
  bool lacksExtras = false;
  /// The other names of each tied weight.
  std::map<std::string, std::vector<std::string>> aliases = {};
  /// It is of version 1 or 2, and no model has completed it.
  bool isIncomplete = false;
  /// In that case, the weights without optimizer state that have the shape of one with it.
  std::vector<std::string> possibleCopies = {};
  /// Sentences on how the model has changed the set of weights.
  std::vector<std::string> notes = {};
  FrozenWeights frozen = {};
  std::set<std::string> withState = {}; ///< The weights that have optimizer state.
};

/// Reads such a folder as --weights.
class SavedWeightsSource : public CheckpointSource {
public:
  explicit SavedWeightsSource(std::string_view name) : name(name) {}
  std::string_view format() const override { return name; }
  Result<TensorFile> openWithBase(const std::string &path, const std::string &base) const override;

private:
  std::string_view name;
};

const TensorSource &checkpointSource();

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H
