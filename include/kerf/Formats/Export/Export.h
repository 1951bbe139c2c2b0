// The weights of a training checkpoint, in the forms that other tools read.

#ifndef KERF_FORMATS_EXPORT_EXPORT_H
#define KERF_FORMATS_EXPORT_EXPORT_H

#include <functional>

#include "kerf/Formats/Checkpoint/SavedWeights.h"

namespace kerf::rt {

/// Writes the parameters and the persistent buffers, in the model's types, as one safetensors file,
/// whole or not at all. If `output` is a folder or ends in '/', writes a Hugging Face directory,
/// with the config at `modelConfig` or else the checkpoint's own. `note` gets a sentence on each
/// thing that the result may lack.
Status exportCheckpoint(const std::string &checkpoint, const std::string &output,
                        const std::string &modelConfig = "", const TrainedModel *model = nullptr,
                        const std::function<void(const std::string &)> &note = nullptr);

} // namespace kerf::rt

#endif // KERF_FORMATS_EXPORT_EXPORT_H
