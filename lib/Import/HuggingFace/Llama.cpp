// LlamaForCausalLM, and Mistral, Qwen2 and Mixtral as their differences from it.

#include "Architectures.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"

#include <cmath>

namespace kerf::hf {
namespace {

/// What each family's config class assumes where the file is silent.
struct Defaults {
  int64_t vocabulary = 32000;
  int64_t innerWidth;
  std::optional<int64_t> keyHeads;
  int64_t positions;
  double eps = 1e-6;
  double theta = 1e4;
};

/// How a router treated each token, [batch, positions, experts], summed over the layers so far.
struct Routing {
  Tensor odds, choices;
};

struct Llama {
  Tensor attention(const Tensor &x, const Rotary &rotate, std::optional<int64_t> window) const {
    Module module(model, "self_attn");
    auto project = [&](StringRef name, int64_t count) {
      return splitHeads(linear(model, name, x, count * headSize, inputBias), count);
    };
    Tensor query = rotate(project("q_proj", heads));
    Tensor key = rotate(project("k_proj", keyHeads));
    Tensor value = project("v_proj", keyHeads);
    Tensor mixed = causalAttention(query, key, value, 1 / std::sqrt(headSize), window,
                                   attentionRate, sequences.visible);
    return linear(model, "o_proj", mixed, width, outputBias);
  }

  Tensor mlp(const Tensor &x) const {
    Module module(model, "mlp");
    Tensor gate = linear(model, "gate_proj", x, innerWidth, mlpBias);
    gate = activation(model, "act_fn", gate, function);
    Tensor up = linear(model, "up_proj", x, innerWidth, mlpBias);
    return linear(model, "down_proj", gate * up, width, mlpBias);
  }

  /// Each expert's share of each token, [batch, positions, experts]: zero unless it is chosen.
  Tensor route(const Tensor &x) {
    Module module(model, "gate");
    Tensor scores = nn::linear(x, model.parameter("weight", {experts, width}));
    Tensor odds = nn::softmax(nn::widen(scores), -1);
    Tensor best = nn::unsqueeze(nn::topK(odds, -1, expertsPerToken).indices, -1);
    Tensor isChosen = nn::amax(nn::equal(best, model.builder.arange(experts)), -2);
    if (balanceWeight > 0) {
      Tensor choices = nn::convert(isChosen, model.builder.i64());
      routing = routing ? Routing{routing->odds + odds, routing->choices + choices}
                        : Routing{odds, choices};
    }
    Tensor kept = nn::where(isChosen, odds, 0);
    return nn::convert(kept / nn::sum(kept, -1, /*keep=*/true), x.element());
  }

  /// Switch Transformer's loss: for each expert, the share of tokens that chose it times its mean
  /// odds, both over the real tokens of all layers together.
  Tensor balanceLoss(const Routing &all) const {
    Module module(model, "router_loss");
    auto total = [&](const Tensor &x) {
      return nn::sum(sequences.isReal ? nn::where(nn::unsqueeze(*sequences.isReal, -1), x, 0) : x,
                     {0, 1});
    };
    Tensor choices = nn::convert(total(all.choices), all.odds.element());
    Tensor tokens = nn::sum(choices, 0) / expertsPerToken;
    Tensor slopes = choices / nn::power(tokens, 2) * (balanceWeight * experts);
    return nn::sum(total(all.odds) * slopes, 0);
  }

  /// Shapes cannot depend on the routing, so every expert computes every token.
  Tensor mixture(const Tensor &x) {
    Module outer(model, "mlp");
    Tensor shares = nn::unsqueeze(route(x), -1);
    Module inner(model, "experts");
    Tensor fused = nn::einsum(
        "bsd,efd->bsef", {x, model.parameter("gate_up_proj", {experts, 2 * innerWidth, width})});
    Tensor gate = activation(model, "act_fn", nn::slice(fused, -1, 0, innerWidth), function);
    Tensor hidden = gate * nn::slice(fused, -1, innerWidth, innerWidth);
    // An expert that was not chosen may overflow, and zero times infinity is not zero.
    hidden = nn::where(shares > 0, hidden, 0) * shares;
    return nn::einsum("bsef,edf->bsd",
                      {hidden, model.parameter("down_proj", {experts, width, innerWidth})});
  }

  Tensor decoder(const Tensor &ids) {
    Module module(model, "model");
    sequences = readSequences(model, ids);
    Tensor x = embedding(model, "embed_tokens", ids, vocabulary, width, readPaddingRow(config));
    Rotary rotate = rotaryEmbedding(model, "rotary_emb", ids.size(1), headSize, positions,
                                    defaults.theta, sequences.positions);
    for (int64_t layer = 0; layer < layers; ++layer) {
      Module block(model, "layers." + Twine(layer));
      x = x + attention(rmsNorm(model, "input_layernorm", x, eps), rotate, windows[layer]);
      Tensor normal = rmsNorm(model, "post_attention_layernorm", x, eps);
      x = x + (experts > 0 ? mixture(normal) : mlp(normal));
    }
    return rmsNorm(model, "norm", x, eps);
  }

  Tensor logits(const Tensor &ids) {
    if (heads % keyHeads != 0)
      config.refuse("num_key_value_heads",
                    Twine(keyHeads) + " does not divide the " + Twine(heads) + " attention heads");
    if (config.flag("tie_word_embeddings", false))
      model.tie("model.embed_tokens.weight", "lm_head.weight");
    return linear(model, "lm_head", decoder(ids), vocabulary, /*bias=*/false);
  }

  /// Gives `window` to the layers that `layer_types` marks, or else to those from `first` on.
  void slideMarkedLayers(std::optional<int64_t> window, int64_t first) {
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
      if (types.empty() ? layer >= first : types[layer] == "sliding_attention")
        windows[layer] = window;
  }

  Model &model;
  Defaults defaults;
  const Config &config = model.config;
  int64_t vocabulary = config.size("vocab_size", defaults.vocabulary);
  int64_t positions = config.size("max_position_embeddings", defaults.positions, maxPositions);
  int64_t width = config.size("hidden_size", 4096);
  int64_t innerWidth = config.size("intermediate_size", defaults.innerWidth);
  int64_t layers = config.size("num_hidden_layers", 32, maxLayers);
  int64_t heads = config.size("num_attention_heads", 32);
  int64_t keyHeads = config.optionalSize("num_key_value_heads", defaults.keyHeads).value_or(heads);
  int64_t headSize = config.optionalSize("head_dim").value_or(width / heads);
  std::string function = readActivation(config, "hidden_act", "silu");
  double eps = config.optionalReal("rms_norm_eps").value_or(defaults.eps);
  double attentionRate = readRate(config, "attention_dropout", 0);

  bool inputBias = false, outputBias = false, mlpBias = false;
  std::vector<std::optional<int64_t>> windows = std::vector<std::optional<int64_t>>(layers);
  int64_t experts = 0, expertsPerToken = 0;
  double balanceWeight = 0;

  Sequences sequences = {};
  std::optional<Routing> routing = {};
};

} // namespace

Tensor llama(Model &model, const Tensor &ids) {
  Llama network{model, {.innerWidth = 11008, .positions = 2048}};
  network.inputBias = network.outputBias = model.config.flag("attention_bias", false);
  network.mlpBias = model.config.flag("mlp_bias", false);
  return network.logits(ids);
}

Tensor mistral(Model &model, const Tensor &ids) {
  Llama network{model, {.innerWidth = 14336, .keyHeads = 8, .positions = 131072}};
  network.slideMarkedLayers(model.config.optionalSize("sliding_window", 4096, maxPositions), 0);
  return network.logits(ids);
}

Tensor qwen2(Model &model, const Tensor &ids) {
  const Config &config = model.config;
  Llama network{model,
                {.vocabulary = 151936, .innerWidth = 22016, .keyHeads = 32, .positions = 32768}};
  network.inputBias = true;
  network.slideMarkedLayers(config.flag("use_sliding_window", false)
                                ? config.optionalSize("sliding_window", 4096, maxPositions)
                                : std::nullopt,
                            config.integer("max_window_layers", 28, 0, maxSize));
  return network.logits(ids);
}

Tensor mixtral(Model &model, const Tensor &ids) {
  constexpr int64_t maxExperts = 4096, maxExpertsPerToken = 64;
  const Config &config = model.config;
  Llama network{
      model, {.innerWidth = 14336, .keyHeads = 8, .positions = 131072, .eps = 1e-5, .theta = 1e6}};
  network.windows.assign(network.layers, config.optionalSize("sliding_window", {}, maxPositions));
  network.experts = config.size(config.spelling("num_experts", "num_local_experts"), 8, maxExperts);
  network.expertsPerToken = config.size("num_experts_per_tok", 2, maxExpertsPerToken);
  if (network.expertsPerToken > network.experts)
    config.refuse("num_experts_per_tok", "a token cannot have " + Twine(network.expertsPerToken) +
                                             " of " + Twine(network.experts) + " experts");
  if (config.flag("output_router_logits", false))
    network.balanceWeight = config.optionalReal("router_aux_loss_coef").value_or(0.001);
  Tensor logits = network.logits(ids);
  if (network.routing)
    model.addToLoss("output_router_logits", [&] { return network.balanceLoss(*network.routing); });
  return logits;
}

} // namespace kerf::hf
