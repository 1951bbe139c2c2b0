// The weights in a folder that transformers' save_pretrained wrote.

#ifndef KERF_FORMATS_HUGGINGFACE_CHECKPOINTFOLDER_H
#define KERF_FORMATS_HUGGINGFACE_CHECKPOINTFOLDER_H

#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

/// The metadata that tells kerf's own results from weights, whose names gradients have too.
constexpr const char *resultsKey = "kerf", *gradientsMark = "gradients", *outputsMark = "outputs";

/// Whether the folder has weights in any form, including those that kerf refuses to read.
bool hasCheckpoint(const std::string &folder);

/// Maps model.safetensors, or else the shards that model.safetensors.index.json lists. A tensor
/// that transformers renames or stacks as it loads is also listed as the loaded model has it.
/// A folder with two sets of weights is an error.
const TensorSource &huggingFaceSource();

/// Refuses a run that would pass over a checkpoint in the model's folder, or save one beside the
/// weights that it reads. Any of the paths may be empty.
Status checkTrainingFolders(const std::string &model, const std::string &weights,
                            const std::string &save, bool startsAtRandom);

} // namespace kerf::rt

#endif // KERF_FORMATS_HUGGINGFACE_CHECKPOINTFOLDER_H
