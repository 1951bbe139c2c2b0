// The weights of a training checkpoint, in the forms that other tools read.

#ifndef KERF_RUNTIME_EXPORT_H
#define KERF_RUNTIME_EXPORT_H

#include "kerf/Support/Result.h"

namespace kerf::rt {

/// Writes the parameters and the persistent buffers, in the model's types, as one safetensors file,
/// whole or not at all. If `output` is a folder or ends in '/', writes a Hugging Face directory,
/// with the config at `modelConfig` or else the checkpoint's own.
Status exportCheckpoint(const std::string &checkpoint, const std::string &output,
                        const std::string &modelConfig = "");

} // namespace kerf::rt

#endif // KERF_RUNTIME_EXPORT_H
