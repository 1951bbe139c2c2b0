// GptOssForCausalLM: attention with sinks, and experts with biases and a clamped gate.

#include "Mixture.h"

#include <nlohmann/json.hpp>

namespace kerf::hf {
namespace {

struct GptOss : MixtureDecoder {
  explicit GptOss(Model &model)
      : MixtureDecoder(model,
                       {.vocabulary = 201088,
                        .width = 2880,
                        .innerWidth = 2880,
                        .layers = 36,
                        .heads = 64,
                        .keyHeads = 8,
                        .headSize = 64,
                        .positions = 131072,
                        .eps = 1e-5,
                        .theta = 150000},
                       "num_experts", 128, 4) {
    inputBias = outputBias = config.flag("attention_bias", true);
    hasSinks = true;
    slideLayers(config.optionalSize("sliding_window", 128, maxPositions),
                [](int64_t layer) { return layer % 2 == 0; });
  }

  void prepareRotary(int64_t length) override {
    if (config.has("rope_scaling") || config.has("rope_parameters"))
      return Decoder::prepareRotary(length);
    const nlohmann::json usual = {{"rope_type", "yarn"},
                                  {"factor", 32},
                                  {"truncate", false},
                                  {"original_max_position_embeddings", 4096}};
    rotary = rotaryEmbedding(model, "rotary_emb", length, headSize, positions, defaults.theta,
                             sequences.positions, {Config(usual, model.builder)});
  }

  nn::Selection route(const Tensor &x) override {
    {
      Module module(model, "router");
      model.startAs({.weight = "bias", .deviation = model.conventions.deviation});
    }
    Tensor scores = linear(model, "router", x, experts, /*bias=*/true);
    Module module(model, "router");
    auto [best, chosen] = nn::topK(scores, -1, choices);
    noteRoutes(scores, chosen);
    return {nn::softmax(best, -1), chosen};
  }

  /// The gate's and the up layer's columns alternate. transformers fixes the three numbers.
  Tensor runExperts(const Tensor &x, const nn::Selection &routes) override {
    Module module(model, "experts");
    model.startAs({.weight = "gate_up_proj_bias"});
    model.startAs({.weight = "down_proj_bias"});
    auto part = [&](const Tensor &both, int64_t which) {
      return nn::flatten(nn::slice(nn::unflatten(both, -1, {expertWidth, 2}), -1, which, 1), -2,
                         -1);
    };
    Tensor inner = model.parameter("gate_up_proj", {experts, width, 2 * expertWidth});
    Tensor bias = model.parameter("gate_up_proj_bias", {experts, 2 * expertWidth});
    return nn::experts(x, routes.indices, routes.values,
                       {part(inner, 0), part(inner, 1),
                        model.parameter("down_proj", {experts, expertWidth, width}), part(bias, 0),
                        part(bias, 1), model.parameter("down_proj_bias", {experts, width})},
                       {.slope = 1.702, .limit = 7, .shift = 1}, /*transposed=*/true);
  }
};

} // namespace

Tensor gptOss(Model &model, const Tensor &ids) { return GptOss(model).logitsWithBalance(ids); }

} // namespace kerf::hf
