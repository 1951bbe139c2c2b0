// The weights of whatever training saved: kerf in either layout, or Nanotron itself.

#ifndef KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H
#define KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H

#include "kerf/Formats/Checkpoint/Extras.h"
#include "kerf/Formats/Export/Export.h"

namespace kerf::rt {

struct SavedWeights {
  /// The name in `folder` that shows it to hold them, or "".
  static std::string markerIn(const std::string &folder);
  static bool areIn(const std::string &folder) { return !markerIn(folder).empty(); }
  /// `model` completes a checkpoint of kerf's own.
  static Result<SavedWeights> open(const std::string &folder, const TrainedModel *model = nullptr);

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
};

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_SAVEDWEIGHTS_H
