// The weights of a training checkpoint, in the forms that other tools read.

#ifndef KERF_FORMATS_EXPORT_EXPORT_H
#define KERF_FORMATS_EXPORT_EXPORT_H

#include <functional>

#include "kerf/Formats/Checkpoint/SavedWeights.h"

namespace kerf::rt {

struct ExportOptions {
  std::string modelConfig = {}; ///< For a directory, in place of the checkpoint's own.
  const TrainedModel *model = nullptr;
  std::string weights = {}; ///< Has the frozen weights that the checkpoint leaves out.
  bool isTrainedOnly = false;
  /// Gets a sentence on each thing that the result may lack, or have too much.
  std::function<void(const std::string &)> note = {};
};

/// Writes the parameters and the persistent buffers, in the model's types, as one safetensors file,
/// whole or not at all. If `output` is a folder or ends in '/', writes a Hugging Face directory.
/// With `isTrainedOnly` it writes those that training has changed, if need be as peft names them.
Status exportCheckpoint(const std::string &checkpoint, const std::string &output,
                        const ExportOptions &options = {});

} // namespace kerf::rt

#endif // KERF_FORMATS_EXPORT_EXPORT_H
