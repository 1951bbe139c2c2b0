// DeepseekV3ForCausalLM: latent attention, a router that first chooses groups of experts, and a
// shared expert.

#include "Mixture.h"

namespace kerf::hf {
namespace {

struct DeepSeekV3 : MixtureDecoder {
  explicit DeepSeekV3(Model &model)
      : MixtureDecoder(model,
                       {.vocabulary = 129280,
                        .width = 7168,
                        .innerWidth = 18432,
                        .layers = 61,
                        .heads = 128,
                        .positions = 4096},
                       "n_routed_experts", 256, 8) {
    headSize = config.size("qk_rope_head_dim", 64);
    inputBias = config.flag("attention_bias", false);
    expertWidth = config.size("moe_intermediate_size", 2048);
    normalizesShares = config.flag("norm_topk_prob", true);
    scale = 1 / std::sqrt(plainSize + headSize);
    const Config rope = config.child(config.spelling("rope_scaling", "rope_parameters"));
    if (const double weight = rope.optionalReal("mscale_all_dim").value_or(0);
        weight > 0 && rope.text(rope.spelling("rope_type", "type"), "default") != "default")
      scale *= std::pow(yarnMagnitude(rope.positive("factor"), weight), 2);

    if (keyHeads != heads)
      config.refuse("num_key_value_heads", "latent attention has a key for each head");
    if (experts % groups != 0 || experts < 2 * groups)
      config.refuse("n_group",
                    "the " + Twine(experts) + " experts need equal groups of at least 2");
    if (keptGroups > groups || keptGroups * (experts / groups) < choices)
      config.refuse("topk_group", "a token needs " + Twine(choices) +
                                      " experts from that many of the " + Twine(groups) +
                                      " groups");
    // The model's own code reads these. transformers ignores them, and would be another model.
    config.choice("scoring_func", "sigmoid", {"sigmoid"});
    config.choice("topk_method", "noaux_tc", {"noaux_tc"});
    if (config.size("moe_layer_freq", 1) != 1)
      config.refuse("moe_layer_freq", "only 1 is implemented");
  }

  /// Checkpoints hold the two elements that turn together side by side.
  Tensor rotate(const Tensor &x) const {
    if (!interleaves)
      return rotary(x);
    return rotary(nn::flatten(nn::transpose(nn::unflatten(x, -1, {-1, 2}), -1, -2), -2, -1));
  }

  /// Keys and values come from one short vector for each token. A part of the key that all heads
  /// share carries the position.
  Tensor attention(const Tensor &x, int64_t) override {
    Module module(model, "self_attn");
    constexpr double innerEps = 1e-6;
    auto toHeads = [&](StringRef name, const Tensor &input, int64_t size) {
      return splitHeads(linear(model, name, input, heads * size, /*bias=*/false), heads);
    };
    Tensor query = x;
    if (queryRank)
      query = rmsNorm(model, "q_a_layernorm", linear(model, "q_a_proj", x, *queryRank, inputBias),
                      innerEps);
    query = toHeads(queryRank ? "q_b_proj" : "q_proj", query, plainSize + headSize);
    query = nn::concat(
        {nn::slice(query, -1, 0, plainSize), rotate(nn::slice(query, -1, plainSize, headSize))},
        -1);

    Tensor latent = linear(model, "kv_a_proj_with_mqa", x, keyRank + headSize, inputBias);
    Tensor turned = rotate(nn::unsqueeze(nn::slice(latent, -1, keyRank, headSize), 1));
    latent = rmsNorm(model, "kv_a_layernorm", nn::slice(latent, -1, 0, keyRank), innerEps);
    Tensor both = toHeads("kv_b_proj", latent, plainSize + valueSize);
    Tensor key = nn::concat({nn::slice(both, -1, 0, plainSize),
                             nn::broadcastTo(turned, {x.size(0), heads, x.size(1), headSize})},
                            -1);
    Tensor mixed = causalAttention(query, key, nn::slice(both, -1, plainSize, valueSize), scale, {},
                                   attentionRate, sequences.visible);
    return linear(model, "o_proj", mixed, width, inputBias);
  }

  /// The bias has a say in the choice, and none in the shares.
  nn::Selection route(const Tensor &x) override {
    Module module(model, "gate");
    const Type wide = model.element.isF64() ? model.element : model.builder.f32();
    Tensor weight = nn::convertAsStated(model.parameter("weight", {experts, width}), wide);
    Tensor scores =
        nn::apply(Function::Sigmoid, {nn::linear(nn::convertAsStated(x, wide), weight)});
    Tensor merits = scores + model.buffer("e_score_correction_bias", {experts}, wide);
    if (keptGroups < groups) {
      Tensor grouped = nn::unflatten(merits, -1, {groups, -1});
      Tensor kept = nn::topK(nn::sum(nn::topK(grouped, -1, 2).values, -1), -1, keptGroups).indices;
      Tensor isKept =
          nn::amax(nn::equal(nn::unsqueeze(kept, -1), model.builder.arange(groups)), -2);
      merits = nn::flatten(nn::where(nn::unsqueeze(isKept, -1), grouped, -INFINITY), -2, -1);
    }
    Tensor chosen = nn::topK(merits, -1, choices).indices;
    Tensor shares = nn::takeAlong(scores, -1, chosen);
    if (normalizesShares)
      shares = shares / (nn::sum(shares, -1, /*keep=*/true) + 1e-20);
    return {shares * config.positive("routed_scaling_factor", 2.5), chosen};
  }

  Tensor feedForward(const Tensor &x, int64_t layer) override {
    if (layer < denseLayers)
      return mlp("mlp", x, innerWidth);
    Module module(model, "mlp");
    Tensor routed = runExperts(x, route(x));
    return shared == 0 ? routed : routed + mlp("shared_experts", x, shared * expertWidth);
  }

  std::optional<int64_t> queryRank = config.optionalSize("q_lora_rank", 1536);
  int64_t keyRank = config.size("kv_lora_rank", 512);
  int64_t plainSize = config.size("qk_nope_head_dim", 128),
          valueSize = config.size("v_head_dim", 128);
  bool interleaves = config.flag("rope_interleave", true);
  int64_t groups = config.size("n_group", 8), keptGroups = config.size("topk_group", 4);
  int64_t denseLayers = config.integer("first_k_dense_replace", 3, 0, maxSize);
  int64_t shared = config.integer("n_shared_experts", 1, 0, maxSize);
};

} // namespace

Tensor deepSeekV3(Model &model, const Tensor &ids) { return DeepSeekV3(model).logits(ids); }

} // namespace kerf::hf
