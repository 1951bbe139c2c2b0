// The dense decoders that differ from Llama only in their settings.

#include "Decoder.h"

namespace kerf::hf {

Tensor llama(Model &model, const Tensor &ids) {
  Decoder network(model, {.innerWidth = 11008, .positions = 2048});
  network.inputBias = network.outputBias = model.config.flag("attention_bias", false);
  network.mlpBias = model.config.flag("mlp_bias", false);
  return network.logits(ids);
}

Tensor mistral(Model &model, const Tensor &ids) {
  Decoder network(model, {.innerWidth = 14336, .keyHeads = 8, .positions = 131072});
  network.slideLayers(model.config.optionalSize("sliding_window", 4096, maxPositions),
                      [](int64_t) { return true; });
  return network.logits(ids);
}

static void slideLastLayers(Decoder &network) {
  const int64_t first = network.config.integer("max_window_layers", 28, 0, maxSize);
  network.slideLayers(network.readOptionalWindow(), [&](int64_t layer) { return layer >= first; });
}

Tensor qwen2(Model &model, const Tensor &ids) {
  Decoder network(model,
                  {.vocabulary = 151936, .innerWidth = 22016, .keyHeads = 32, .positions = 32768});
  network.inputBias = true;
  slideLastLayers(network);
  return network.logits(ids);
}

Tensor qwen3(Model &model, const Tensor &ids) {
  Decoder network(model, {.vocabulary = 151936,
                          .innerWidth = 22016,
                          .keyHeads = 32,
                          .headSize = 128,
                          .positions = 32768});
  network.inputBias = network.outputBias = model.config.flag("attention_bias", false);
  network.normsHeads = true;
  slideLastLayers(network);
  return network.logits(ids);
}

} // namespace kerf::hf
