#include "kerf/Import/HuggingFace/Layers.h"
#include "kerf/Support/ErrorCode.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hf {

Tensor embedding(Model &model, StringRef name, const Tensor &ids, int64_t rows, int64_t width,
                 std::optional<int64_t> paddingRow) {
  Module module(model, name);
  if (paddingRow)
    model.startAs({.weight = "weight",
                   .deviation = model.conventions.deviation,
                   .zeroRow = *paddingRow < 0 ? *paddingRow + rows : *paddingRow});
  return nn::embedding(model.parameter("weight", {rows, width}), ids, paddingRow);
}

std::optional<int64_t> readPaddingRow(const Config &config, std::optional<int64_t> fallback) {
  constexpr StringLiteral key = "pad_token_id";
  if (config.has(key))
    return config.integer(key, 0, -maxSize, maxSize);
  // Only a key that is absent, and not null, gives the fallback.
  return config.optionalSize(key, 1) ? fallback : std::nullopt;
}

double readRate(const Config &config, StringRef key, double fallback) {
  double rate = config.optionalReal(key).value_or(fallback);
  if (rate > 1)
    config.refuse(key, "a rate is at most 1");
  return std::min(rate, 1.0);
}

Tensor positionEmbedding(Model &model, StringRef name, const Tensor &ids, int64_t positions,
                         int64_t width, int64_t firstRow, const std::optional<Tensor> &given) {
  if (!given && ids.size(1) > positions)
    return model.builder.fail(
        llvm::formatv("the sequence has {0} tokens, but the model has learned only {1} positions",
                      ids.size(1), positions),
        "use shorter inputs, or a smaller --seq-len", ErrorCode::SeqLenDoesNotFit);
  Module module(model, name);
  Tensor table = model.parameter("weight", {firstRow + positions, width});
  if (given)
    return nn::embedding(table, firstRow == 0 ? *given : *given + firstRow);
  return nn::slice(table, 0, firstRow, ids.size(1));
}

Tensor linear(Model &model, StringRef name, const Tensor &x, int64_t width, bool bias) {
  Module module(model, name);
  Tensor weight = model.parameter("weight", {width, x.size(-1)});
  return bias ? nn::linear(x, weight, model.parameter("bias", {width})) : nn::linear(x, weight);
}

Tensor conv1D(Model &model, StringRef name, const Tensor &x, int64_t width,
              std::optional<double> deviation) {
  Module module(model, name);
  if (deviation)
    model.startAs({.weight = "weight", .deviation = *deviation});
  Tensor product = nn::matmul(x, model.parameter("weight", {x.size(-1), width}));
  return product + model.parameter("bias", {width});
}

Tensor layerNorm(Model &model, StringRef name, const Tensor &x, double eps, bool affine) {
  Module module(model, name);
  Tensor normal = nn::layerNorm(x, 1, eps);
  if (!affine)
    return normal;
  Tensor scaled = normal * model.parameter("weight", {x.size(-1)});
  return scaled + model.parameter("bias", {x.size(-1)});
}

Tensor rmsNorm(Model &model, StringRef name, const Tensor &x, double eps) {
  Module module(model, name);
  Tensor normal = nn::rmsNorm(x, 1, eps);
  return normal * model.parameter("weight", {x.size(-1)});
}

Tensor splitHeads(const Tensor &x, int64_t heads) {
  return nn::transpose(nn::unflatten(x, -1, {heads, -1}), 1, 2);
}

Tensor causalAttention(const Tensor &query, const Tensor &key, const Tensor &value, double scale,
                       std::optional<int64_t> window, double dropout,
                       const std::optional<Tensor> &visible, const std::optional<Tensor> &sinks) {
  Tensor heads = nn::attention(
      query, key, value,
      {.mask = visible, .scale = scale, .causal = true, .groupedHeads = true, .sinks = sinks});
  if (!heads.isEmpty() && window && *window < key.size(-2))
    if (auto op = heads.value().getDefiningOp<AttentionOp>())
      op.setWindow(*window);
  return nn::flatten(nn::transpose(nn::withAttentionDropout(heads, dropout), 1, 2), 2, 3);
}

} // namespace kerf::hf
