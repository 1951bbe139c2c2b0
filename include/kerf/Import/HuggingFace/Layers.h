// The layers that architectures share. One that takes a `name` is that child of the current module,
// and declares its parameters as PyTorch names them.

#ifndef KERF_IMPORT_HUGGINGFACE_LAYERS_H
#define KERF_IMPORT_HUGGINGFACE_LAYERS_H

#include "kerf/Import/HuggingFace/Sequences.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Training.h"

namespace kerf::hf {

using nn::Tensor;

/// The run fails if an id is not a row. `paddingRow` starts as zeros, and gets no gradient.
Tensor embedding(Model &model, StringRef name, const Tensor &ids, int64_t rows, int64_t width,
                 std::optional<int64_t> paddingRow = {});
/// The config's `pad_token_id`.
std::optional<int64_t> readPaddingRow(const Config &config, std::optional<int64_t> fallback = {});
/// The rate of a dropout.
double readRate(const Config &config, StringRef key, double fallback);
/// The rows from `firstRow` on, one for each position of `ids`, of a table that has room for
/// `positions` of them. Without `given`, the positions count from 0.
Tensor positionEmbedding(Model &model, StringRef name, const Tensor &ids, int64_t positions,
                         int64_t width, int64_t firstRow = 0,
                         const std::optional<Tensor> &given = {});

Tensor linear(Model &model, StringRef name, const Tensor &x, int64_t width, bool bias);
/// GPT-2's linear layer, whose weight is [in, out]. It may start with a `deviation` of its own.
Tensor conv1D(Model &model, StringRef name, const Tensor &x, int64_t width,
              std::optional<double> deviation = {});

Tensor layerNorm(Model &model, StringRef name, const Tensor &x, double eps, bool affine = true);
Tensor rmsNorm(Model &model, StringRef name, const Tensor &x, double eps);

/// The name of one of transformers' activation functions.
std::string readActivation(const Config &config, StringRef key, StringRef fallback);
Tensor activation(Model &model, StringRef name, const Tensor &x, StringRef function);

/// A mixture's gated MLPs, stacked in `gate_up_proj` and `down_proj`. `routes` has each token's
/// experts, with their shares as its values.
Tensor gatedExperts(Model &model, StringRef name, const Tensor &x, const nn::Selection &routes,
                    int64_t experts, int64_t hidden, StringRef function);

/// [batch, positions, heads * size] to [batch, heads, positions, size].
Tensor splitHeads(const Tensor &x, int64_t heads);
/// Takes split heads, and returns them merged. Consecutive query heads may share a key head. With a
/// `window`, a query sees that many keys, its own included. `visible` is that of `Sequences`.
/// `sinks` has a score for each head, of one more key that has no value.
Tensor causalAttention(const Tensor &query, const Tensor &key, const Tensor &value, double scale,
                       std::optional<int64_t> window = {}, double dropout = 0,
                       const std::optional<Tensor> &visible = {},
                       const std::optional<Tensor> &sinks = {});

/// Rotary position embedding.
struct Rotary {
  /// Rotates split heads.
  Tensor operator()(const Tensor &x) const;

  /// [positions, head size], or [batch, 1, positions, head size]
  Tensor cos, sin;
};

/// How much YaRN sharpens attention when it stretches the positions.
inline double yarnMagnitude(double stretch, double weight) {
  return 1 + 0.1 * weight * std::log(std::max(stretch, 1.0));
}

/// For a model that keeps a rotation's settings in a place of its own.
struct RopeSource {
  std::optional<Config> options;
  /// The config's own key for the base, which counts if the options have no `rope_theta`.
  StringRef thetaKey = "rope_theta";
};

/// Follows `rope_parameters`, or the older `rope_scaling` and `rope_theta`. `trainedPositions` is
/// the model's `max_position_embeddings`. Without `given`, the positions count from 0.
Rotary rotaryEmbedding(Model &model, StringRef name, int64_t positions, int64_t headSize,
                       int64_t trainedPositions, double defaultTheta,
                       const std::optional<Tensor> &given = {}, const RopeSource &source = {});

} // namespace kerf::hf

#endif // KERF_IMPORT_HUGGINGFACE_LAYERS_H
