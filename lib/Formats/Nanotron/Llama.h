// Nanotron's own Llama, as the Llama of transformers. Its modules have other names, it fuses the
// query, key and value and the gate and up projections, and it may order a head's rows otherwise.

#ifndef KERF_FORMATS_NANOTRON_LLAMA_H
#define KERF_FORMATS_NANOTRON_LLAMA_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Support/Json.h"

namespace kerf::rt::nanotron {

/// Gives `weights`, from the folder `step`, the names and the shapes that transformers has, and
/// returns an empty result. If they are not known to be the same model, it leaves them as they
/// are, and returns why not. A weight that the config implies is missing or misshapen is an error.
Result<std::optional<Error>> translateLlama(const std::string &step, const Json &config,
                                            TensorFile &weights);

/// The config.json of a Llama that was translated, or why none would give the same logits.
Result<Json> translateLlamaConfig(const std::string &step, const Json &config);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_LLAMA_H
