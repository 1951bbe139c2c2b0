// Gemma3ForCausalLM: four norms in each block, and a rotation for each type of layer.

#include "Decoder.h"

namespace kerf::hf {
namespace {

struct Gemma3 : Decoder {
  explicit Gemma3(Model &model)
      : Decoder(model, {.vocabulary = 262208,
                        .width = 2304,
                        .innerWidth = 9216,
                        .layers = 26,
                        .heads = 8,
                        .keyHeads = 4,
                        .headSize = 256,
                        .positions = 131072,
                        .theta = 1e6,
                        .tied = true}) {
    function = readActivation(config, "hidden_activation", "gelu_pytorch_tanh");
    inputBias = outputBias = config.flag("attention_bias", false);
    normsHeads = true;
    scale = 1 / std::sqrt(config.positive("query_pre_attn_scalar", 256));
    const int64_t period = config.size("sliding_window_pattern", 6);
    slideLayers(config.size("sliding_window", 4096, maxPositions),
                [&](int64_t layer) { return (layer + 1) % period != 0; });
    if (config.has("use_bidirectional_attention") &&
        config.flag("use_bidirectional_attention", false))
      config.refuse("use_bidirectional_attention", "only causal attention is implemented",
                    "export this model to .pt2");
  }

  /// transformers rounds the scale to the weights' type.
  Tensor embed(const Tensor &ids) override {
    APFloat root(std::sqrt(float(width)));
    bool isInexact = false;
    root.convert(cast<FloatType>(model.element).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                 &isInexact);
    const Tensor rows = Decoder::embed(ids);
    Module module(model, "embed_tokens");
    return rows * root.convertToDouble();
  }

  void prepareRotary(int64_t length) override {
    const Config all = config.child("rope_parameters");
    for (StringRef key : {"rope_type", "rope_theta"})
      if (all.has(key))
        all.refuse(key, "this architecture has a rotation for each type of layer",
                   "move it under 'full_attention' or 'sliding_attention'");
    auto rotate = [&](const RopeSource &source, double theta) {
      return rotaryEmbedding(model, "rotary_emb", length, headSize, positions, theta,
                             sequences.positions, source);
    };
    const Config full = all.child("full_attention");
    rotary = rotate({config.has("rope_scaling") ? config.child("rope_scaling") : full},
                    full.positive("rope_theta", defaults.theta));
    local = rotate({all.child("sliding_attention"), "rope_local_base_freq"}, 1e4);
  }

  const Rotary &rotaryOf(int64_t layer) override { return windows[layer] ? local : rotary; }

  /// The weight is the gain less 1.
  Tensor norm(StringRef name, const Tensor &x) override {
    Module module(model, name);
    Tensor gain = nn::widen(model.parameter("weight", {x.size(-1)})) + 1.0;
    return nn::convert(nn::rmsNorm(nn::widen(x), 1, eps) * gain, x.element());
  }

  Tensor block(const Tensor &input, int64_t layer) override {
    Tensor x =
        input + norm("post_attention_layernorm", attention(norm("input_layernorm", input), layer));
    return x + norm("post_feedforward_layernorm",
                    feedForward(norm("pre_feedforward_layernorm", x), layer));
  }

  Rotary local;
};

} // namespace

/// As in transformers, `attn_logit_softcapping` has no effect on this family.
Tensor gemma3(Model &model, const Tensor &ids) {
  Tensor logits = Gemma3(model).logits(ids);
  if (!model.config.has("final_logit_softcapping"))
    return logits;
  const double cap = model.config.positive("final_logit_softcapping");
  Module module(model, "lm_head");
  return nn::apply(Function::Tanh, {logits / cap}) * cap;
}

} // namespace kerf::hf
