// OPTForCausalLM.

#include "Architectures.h"
#include "kerf/Import/Reductions.h"

#include <cmath>

namespace kerf::hf {
namespace {

struct Opt {
  Tensor norm(StringRef name, const Tensor &x) const {
    return layerNorm(model, name, x, 1e-5, normsAreAffine);
  }

  Tensor attention(const Tensor &x, const Sequences &sequences) const {
    Module module(model, "self_attn");
    Tensor query = splitHeads(linear(model, "q_proj", x, width, bias), heads);
    Tensor key = splitHeads(linear(model, "k_proj", x, width, bias), heads);
    Tensor value = splitHeads(linear(model, "v_proj", x, width, bias), heads);
    Tensor mixed = causalAttention(query, key, value, 1 / std::sqrt(query.size(-1)), {},
                                   attentionRate, sequences.visible);
    return nn::dropout(linear(model, "out_proj", mixed, width, bias), rate);
  }

  Tensor mlp(const Tensor &x) const {
    Tensor hidden = linear(model, "fc1", x, innerWidth, bias);
    hidden = activation(model, "activation_fn", hidden, function);
    return nn::dropout(linear(model, "fc2", hidden, width, bias), rate);
  }

  Tensor block(Tensor x, const Sequences &sequences) const {
    if (normsComeFirst) {
      x = x + attention(norm("self_attn_layer_norm", x), sequences);
      return x + mlp(norm("final_layer_norm", x));
    }
    x = norm("self_attn_layer_norm", x + attention(x, sequences));
    return norm("final_layer_norm", x + mlp(x));
  }

  Tensor decoder(const Tensor &ids) const {
    Module module(model, "model.decoder");
    Sequences sequences = readSequences(model, ids, Boundary::Restart);
    // Unlike the other families, OPT counts only real tokens. Padding is at position -1.
    if (sequences.isReal && !sequences.positions) {
      Tensor ones = nn::convert(*sequences.isReal, model.builder.i64());
      sequences.positions = nn::cumsum(ones, 1) * ones - 1;
    }
    Tensor x =
        embedding(model, "embed_tokens", ids, vocabulary, wordWidth, readPaddingRow(config, 1));
    if (wordWidth != width)
      x = linear(model, "project_in", x, width, /*bias=*/false);
    x = x + positionEmbedding(model, "embed_positions", ids, positions, width, /*firstRow=*/2,
                              sequences.positions);
    for (int64_t layer = 0; layer < layers; ++layer) {
      Module child(model, "layers." + Twine(layer));
      x = block(x, sequences);
    }
    if (normsComeFirst && !config.flag("_remove_final_layer_norm", false))
      x = norm("final_layer_norm", x);
    return wordWidth == width ? x : linear(model, "project_out", x, wordWidth, /*bias=*/false);
  }

  Model &model;
  const Config &config = model.config;
  int64_t vocabulary = config.size("vocab_size", 50272);
  int64_t positions = config.size("max_position_embeddings", 2048);
  int64_t width = config.size("hidden_size", 768);
  int64_t wordWidth = config.optionalSize("word_embed_proj_dim").value_or(width);
  int64_t innerWidth = config.size("ffn_dim", 3072);
  int64_t layers = config.size("num_hidden_layers", 12, maxLayers);
  int64_t heads = config.size("num_attention_heads", 12);
  std::string function = readActivation(config, "activation_function", "relu");
  double rate = readRate(config, "dropout", 0.1);
  double attentionRate = readRate(config, "attention_dropout", 0);
  bool bias = config.flag("enable_bias", true);
  bool normsComeFirst = config.flag("do_layer_norm_before", true);
  bool normsAreAffine = config.flag("layer_norm_elementwise_affine", true);
};

} // namespace

Tensor opt(Model &model, const Tensor &ids) {
  if (!model.config.has("initializer_range"))
    model.conventions.deviation =
        model.config.optionalReal("init_std").value_or(model.conventions.deviation);
  model.noteThatPackingIsIgnored("OPT");
  Opt network{model};
  if (network.width % network.heads != 0)
    model.config.refuse("num_attention_heads",
                        "must divide the hidden size, " + Twine(network.width));
  if (model.config.flag("tie_word_embeddings", true))
    model.tie("model.decoder.embed_tokens.weight", "lm_head.weight");
  return linear(model, "lm_head", network.decoder(ids), network.vocabulary, /*bias=*/false);
}

} // namespace kerf::hf
