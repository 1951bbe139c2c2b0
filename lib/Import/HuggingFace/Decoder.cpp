#include "Decoder.h"

namespace kerf::hf {

Tensor Decoder::embed(const Tensor &ids) {
  return embedding(model, "embed_tokens", ids, vocabulary, width, readPaddingRow(config));
}

void Decoder::prepareRotary(int64_t length) {
  rotary = rotaryEmbedding(model, "rotary_emb", length, headSize, positions, defaults.theta,
                           sequences.positions);
}

Tensor Decoder::attention(const Tensor &x, int64_t layer) {
  Module module(model, "self_attn");
  auto project = [&](StringRef name, int64_t count) {
    return splitHeads(linear(model, name, x, count * headSize, inputBias), count);
  };
  auto prepare = [&](StringRef normName, const Tensor &split) {
    return rotaryOf(layer)(normsHeads ? norm(normName, split) : split);
  };
  Tensor query = prepare("q_norm", project("q_proj", heads));
  Tensor key = prepare("k_norm", project("k_proj", keyHeads));
  Tensor value = project("v_proj", keyHeads);
  std::optional<Tensor> sinks;
  if (hasSinks) {
    model.startAs({.weight = "sinks", .deviation = model.conventions.deviation});
    sinks = model.parameter("sinks", {heads});
  }
  Tensor mixed = causalAttention(query, key, value, scale, windows[layer], attentionRate,
                                 sequences.visible, sinks);
  return linear(model, "o_proj", mixed, width, outputBias);
}

Tensor Decoder::mlp(StringRef name, const Tensor &x, int64_t hidden) {
  Module module(model, name);
  Tensor gate = linear(model, "gate_proj", x, hidden, mlpBias);
  gate = activation(model, "act_fn", gate, function);
  Tensor up = linear(model, "up_proj", x, hidden, mlpBias);
  return linear(model, "down_proj", gate * up, width, mlpBias);
}

Tensor Decoder::block(const Tensor &input, int64_t layer) {
  Tensor x = input + attention(norm("input_layernorm", input), layer);
  return x + feedForward(norm("post_attention_layernorm", x), layer);
}

Tensor Decoder::logits(const Tensor &ids) {
  if (heads % keyHeads != 0)
    config.refuse("num_key_value_heads",
                  Twine(keyHeads) + " does not divide the " + Twine(heads) + " attention heads");
  if (config.flag("tie_word_embeddings", defaults.tied))
    model.tie("model.embed_tokens.weight", "lm_head.weight");
  Tensor x;
  {
    Module module(model, "model");
    sequences = readSequences(model, ids);
    x = embed(ids);
    prepareRotary(ids.size(1));
    for (int64_t layer = 0; layer < layers; ++layer) {
      Module own(model, "layers." + Twine(layer));
      x = block(x, layer);
    }
    x = norm("norm", x);
  }
  return linear(model, "lm_head", x, vocabulary, /*bias=*/false);
}

void Decoder::slideLayers(std::optional<int64_t> window, function_ref<bool(int64_t)> slides) {
  std::vector<std::string> types = config.texts("layer_types");
  if (!types.empty() && std::ssize(types) != layers)
    return config.refuse("layer_types", "the model has " + Twine(layers) + " layers");
  for (const std::string &type : types) {
    if (type == "sliding_attention" && !window)
      config.refuse("layer_types", "the config gives those sliding layers no window",
                    "set 'sliding_window', and for Qwen2 also 'use_sliding_window'");
    if (type != "sliding_attention" && type != "full_attention")
      config.refuse("layer_types", "only full_attention and sliding_attention are implemented");
  }
  for (int64_t layer = 0; layer < layers; ++layer)
    if (types.empty() ? slides(layer) : types[layer] == "sliding_attention")
      windows[layer] = window;
}

std::optional<int64_t> Decoder::readOptionalWindow() const {
  return config.flag("use_sliding_window", false)
             ? config.optionalSize("sliding_window", 4096, maxPositions)
             : std::nullopt;
}

} // namespace kerf::hf
