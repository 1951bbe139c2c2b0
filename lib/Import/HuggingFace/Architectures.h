// The built-in architectures, and the registry that holds them with the user's.

#ifndef KERF_LIB_IMPORT_HUGGINGFACE_ARCHITECTURES_H
#define KERF_LIB_IMPORT_HUGGINGFACE_ARCHITECTURES_H

#include "kerf/Import/HuggingFace.h"

namespace kerf::hf {

Tensor gpt2(Model &model, const Tensor &ids);
Tensor opt(Model &model, const Tensor &ids);
Tensor llama(Model &model, const Tensor &ids);
Tensor mistral(Model &model, const Tensor &ids);
Tensor qwen2(Model &model, const Tensor &ids);
Tensor qwen3(Model &model, const Tensor &ids);
Tensor gemma3(Model &model, const Tensor &ids);
Tensor mixtral(Model &model, const Tensor &ids);
Tensor qwen3Mixture(Model &model, const Tensor &ids);
Tensor gptOss(Model &model, const Tensor &ids);
Tensor deepSeekV3(Model &model, const Tensor &ids);

/// The one for the config's `model_type`. Null, after failing the builder, if there is none.
Architecture findArchitecture(const Config &config);

} // namespace kerf::hf

#endif // KERF_LIB_IMPORT_HUGGINGFACE_ARCHITECTURES_H
