// The mixture that the families share, and Mixtral and Qwen3-MoE, which need no more.

#include "Mixture.h"

namespace kerf::hf {

constexpr int64_t maxExperts = 4096, maxChoices = 64;

MixtureDecoder::MixtureDecoder(Model &model, const Defaults &defaults, StringRef expertsKey,
                               int64_t usualExperts, int64_t usualChoices)
    : Decoder(model, defaults),
      experts(
          config.size(config.spelling(expertsKey, "num_local_experts"), usualExperts, maxExperts)),
      choices(config.size("num_experts_per_tok", usualChoices, maxChoices)) {
  if (choices > experts)
    config.refuse("num_experts_per_tok",
                  "a token cannot have " + Twine(choices) + " of " + Twine(experts) + " experts");
}

nn::Selection MixtureDecoder::route(const Tensor &x) {
  Module module(model, "gate");
  Tensor scores = nn::linear(x, model.parameter("weight", {experts, width}));
  auto [shares, chosen] = nn::topK(nn::softmax(nn::widen(scores), -1), -1, choices);
  noteRoutes(scores, chosen);
  return {normalizesShares ? shares / nn::sum(shares, -1, /*keep=*/true) : shares, chosen};
}

void MixtureDecoder::noteRoutes(const Tensor &scores, const Tensor &chosen) {
  if (balanceWeight == 0)
    return;
  Tensor odds = nn::softmax(nn::widen(scores), -1);
  Tensor counts = nn::sum(nn::equal(nn::unsqueeze(chosen, -1), model.builder.arange(experts)), -2);
  allOdds = allOdds ? *allOdds + odds : odds;
  allChoices = allChoices ? *allChoices + counts : counts;
}

Tensor MixtureDecoder::runExperts(const Tensor &x, const nn::Selection &routes) {
  return gatedExperts(model, "experts", x, routes, experts, expertWidth, function);
}

Tensor MixtureDecoder::feedForward(const Tensor &x, int64_t) {
  Module module(model, "mlp");
  return runExperts(x, route(x));
}

/// Switch Transformer's loss: for each expert, the share of tokens that chose it times its mean
/// odds, both over the real tokens of all layers together.
Tensor MixtureDecoder::balanceLoss() const {
  Module module(model, "router_loss");
  auto total = [&](const std::optional<Tensor> &all) {
    const Tensor x = all.value_or(Tensor());
    return nn::sum(sequences.isReal ? nn::where(nn::unsqueeze(*sequences.isReal, -1), x, 0) : x,
                   {0, 1});
  };
  Tensor odds = total(allOdds), counts = nn::convert(total(allChoices), odds.element());
  Tensor tokens = nn::sum(counts, 0) / choices;
  return nn::sum(odds * (counts / nn::power(tokens, 2) * (balanceWeight * experts)), 0);
}

Tensor MixtureDecoder::logitsWithBalance(const Tensor &ids) {
  if (config.flag("output_router_logits", false))
    balanceWeight = config.optionalReal("router_aux_loss_coef").value_or(0.001);
  Tensor result = logits(ids);
  if (allOdds)
    model.addToLoss("output_router_logits", [&] { return balanceLoss(); });
  return result;
}

Tensor mixtral(Model &model, const Tensor &ids) {
  MixtureDecoder network(
      model, {.innerWidth = 14336, .keyHeads = 8, .positions = 131072, .eps = 1e-5, .theta = 1e6},
      "num_experts", 8, 2);
  network.windows.assign(network.layers,
                         model.config.optionalSize("sliding_window", {}, maxPositions));
  return network.logitsWithBalance(ids);
}

namespace {

struct Qwen3Mixture : MixtureDecoder {
  explicit Qwen3Mixture(Model &model)
      : MixtureDecoder(model,
                       {.vocabulary = 151936,
                        .width = 2048,
                        .innerWidth = 6144,
                        .layers = 24,
                        .keyHeads = 4,
                        .positions = 32768},
                       "num_experts", 128, 8) {
    inputBias = outputBias = config.flag("attention_bias", false);
    normsHeads = true;
    windows.assign(layers, readOptionalWindow());
    expertWidth = config.size("moe_intermediate_size", 768);
    normalizesShares = config.flag("norm_topk_prob", false);
  }

  Tensor feedForward(const Tensor &x, int64_t layer) override {
    if ((layer + 1) % period != 0 || llvm::is_contained(denseLayers, layer))
      return mlp("mlp", x, innerWidth);
    return MixtureDecoder::feedForward(x, layer);
  }

  int64_t period = config.size("decoder_sparse_step", 1);
  std::vector<int64_t> denseLayers = config.integers("mlp_only_layers");
};

} // namespace

Tensor qwen3Mixture(Model &model, const Tensor &ids) {
  return Qwen3Mixture(model).logitsWithBalance(ids);
}

} // namespace kerf::hf
