// The pre-norm decoder with rotary embedding that Llama has. Each later family is its differences
// from this: other defaults, some flags, and the layers that it overrides.

#ifndef KERF_LIB_IMPORT_HUGGINGFACE_DECODER_H
#define KERF_LIB_IMPORT_HUGGINGFACE_DECODER_H

#include "Architectures.h"

namespace kerf::hf {

/// What each family's config class assumes where the file is silent.
struct Defaults {
  int64_t vocabulary = 32000, width = 4096, innerWidth, layers = 32, heads = 32;
  std::optional<int64_t> keyHeads, headSize;
  int64_t positions;
  double eps = 1e-6, theta = 1e4;
  bool tied = false;
};

class Decoder {
public:
  Decoder(Model &model, const Defaults &defaults) : model(model), defaults(defaults) {}
  virtual ~Decoder() = default;

  Tensor logits(const Tensor &ids);

  /// Gives `window` to the layers that `layer_types` marks, or else to those that `slides` does.
  void slideLayers(std::optional<int64_t> window, function_ref<bool(int64_t layer)> slides);
  /// The window of Qwen's configs, which is off unless they say otherwise.
  std::optional<int64_t> readOptionalWindow() const;

  virtual Tensor embed(const Tensor &ids);
  /// Sets `rotary`, or whatever `rotaryOf` gives.
  virtual void prepareRotary(int64_t length);
  virtual const Rotary &rotaryOf(int64_t) { return rotary; }
  virtual Tensor norm(StringRef name, const Tensor &x) { return rmsNorm(model, name, x, eps); }
  virtual Tensor block(const Tensor &x, int64_t layer);
  virtual Tensor attention(const Tensor &x, int64_t layer);
  virtual Tensor feedForward(const Tensor &x, int64_t) { return mlp("mlp", x, innerWidth); }
  Tensor mlp(StringRef name, const Tensor &x, int64_t hidden);

  Model &model;
  const Defaults defaults;
  const Config &config = model.config;
  int64_t vocabulary = config.size("vocab_size", defaults.vocabulary);
  int64_t positions = config.size("max_position_embeddings", defaults.positions, maxPositions);
  int64_t width = config.size("hidden_size", defaults.width);
  int64_t innerWidth = config.size("intermediate_size", defaults.innerWidth);
  int64_t layers = config.size("num_hidden_layers", defaults.layers, maxLayers);
  int64_t heads = config.size("num_attention_heads", defaults.heads);
  int64_t keyHeads = config.optionalSize("num_key_value_heads", defaults.keyHeads).value_or(heads);
  int64_t headSize = config.optionalSize("head_dim", defaults.headSize).value_or(width / heads);
  std::string function = readActivation(config, "hidden_act", "silu");
  double eps = config.optionalReal("rms_norm_eps").value_or(defaults.eps);
  double attentionRate = readRate(config, "attention_dropout", 0);
  double scale = 1 / std::sqrt(headSize);

  bool inputBias = false, outputBias = false, mlpBias = false;
  bool normsHeads = false, hasSinks = false;
  std::vector<std::optional<int64_t>> windows = std::vector<std::optional<int64_t>>(layers);

  Sequences sequences;
  Rotary rotary;
};

} // namespace kerf::hf

#endif // KERF_LIB_IMPORT_HUGGINGFACE_DECODER_H
