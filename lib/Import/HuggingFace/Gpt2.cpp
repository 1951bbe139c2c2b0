// GPT2LMHeadModel.

#include "Architectures.h"
#include "kerf/Import/Indexing.h"

#include <cmath>

namespace kerf::hf {
namespace {

struct Gpt2 {
  Tensor attention(const Tensor &x, int64_t layer, const Sequences &sequences) const {
    Module module(model, "attn");
    Tensor fused = conv1D(model, "c_attn", x, 3 * width);
    Tensor query = splitHeads(nn::slice(fused, -1, 0, width), heads);
    Tensor key = splitHeads(nn::slice(fused, -1, width, width), heads);
    Tensor value = splitHeads(nn::slice(fused, -1, 2 * width, width), heads);
    double scale = scalesByHeadSize ? 1 / std::sqrt(query.size(-1)) : 1;
    if (scalesByLayer)
      scale /= layer + 1;
    Tensor mixed = causalAttention(query, key, value, scale, {}, attentionRate, sequences.visible);
    return nn::dropout(conv1D(model, "c_proj", mixed, width, residualDeviation), residualRate);
  }

  Tensor mlp(const Tensor &x) const {
    Module module(model, "mlp");
    Tensor hidden = activation(model, "act", conv1D(model, "c_fc", x, innerWidth), function);
    return nn::dropout(conv1D(model, "c_proj", hidden, width, residualDeviation), residualRate);
  }

  /// The embeddings of the tokens and of their types, which share one table.
  std::pair<Tensor, std::optional<Tensor>> lookUp(const Tensor &ids) const {
    std::optional<Tensor> types = model.tokenInput("token_type_ids", ids);
    Module module(model, "wte");
    Tensor table = model.parameter("weight", {vocabulary, width});
    Tensor words = nn::embedding(table, ids);
    return {words, types ? std::optional(nn::embedding(table, *types)) : std::nullopt};
  }

  Tensor transformer(const Tensor &ids) const {
    Module module(model, "transformer");
    Sequences sequences = readSequences(model, ids);
    auto [x, types] = lookUp(ids);
    x = x + positionEmbedding(model, "wpe", ids, positions, width, 0, sequences.positions);
    x = nn::dropout(types ? x + *types : x, embeddingRate);
    for (int64_t layer = 0; layer < layers; ++layer) {
      Module block(model, "h." + Twine(layer));
      x = x + attention(layerNorm(model, "ln_1", x, eps), layer, sequences);
      x = x + mlp(layerNorm(model, "ln_2", x, eps));
    }
    return layerNorm(model, "ln_f", x, eps);
  }

  Model &model;
  const Config &config = model.config;
  int64_t vocabulary = config.size("vocab_size", 50257);
  int64_t positions = config.size(config.spelling("max_position_embeddings", "n_positions"), 1024);
  int64_t width = config.size(config.spelling("hidden_size", "n_embd"), 768);
  int64_t layers = config.size(config.spelling("num_hidden_layers", "n_layer"), 12, maxLayers);
  StringRef headsKey = config.spelling("num_attention_heads", "n_head");
  int64_t heads = config.size(headsKey, 12);
  int64_t innerWidth = config.optionalSize("n_inner").value_or(4 * width);
  std::string function = readActivation(config, "activation_function", "gelu_new");
  double eps = config.optionalReal("layer_norm_epsilon").value_or(1e-5);
  double embeddingRate = readRate(config, "embd_pdrop", 0.1);
  double attentionRate = readRate(config, "attn_pdrop", 0.1);
  double residualRate = readRate(config, "resid_pdrop", 0.1);
  bool scalesByHeadSize = config.flag("scale_attn_weights", true);
  bool scalesByLayer = config.flag("scale_attn_by_inverse_layer_idx", false);
  /// Each layer adds two terms to the residual stream, whose variance is not to grow with depth.
  double residualDeviation = model.conventions.deviation / std::sqrt(2 * layers);
};

} // namespace

Tensor gpt2(Model &model, const Tensor &ids) {
  const Config &config = model.config;
  model.conventions.tokenTypes = rt::TokenTypes::Added;
  Gpt2 gpt{model};
  if (gpt.width % gpt.heads != 0)
    config.refuse(gpt.headsKey, "must divide the hidden size, " + Twine(gpt.width));
  if (config.flag("add_cross_attention", false))
    config.refuse("add_cross_attention", "cross-attention is not implemented",
                  "export this model to .pt2");
  if (config.flag("tie_word_embeddings", true))
    model.tie("transformer.wte.weight", "lm_head.weight");
  return linear(model, "lm_head", gpt.transformer(ids), gpt.vocabulary, /*bias=*/false);
}

} // namespace kerf::hf
