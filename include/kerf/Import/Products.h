// Contractions and attention. Each keeps its operands' own dimensions: nothing is flattened, and no
// operand is transposed or repeated over a batch.

#ifndef KERF_IMPORT_PRODUCTS_H
#define KERF_IMPORT_PRODUCTS_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// NumPy's einsum, with ellipses, an implicit result, diagonals and broadcasting. Operands, of
/// which there must be at least one, are contracted from left to right.
Tensor einsum(StringRef equation, ArrayRef<Tensor> operands);
Tensor matmul(const Tensor &a, const Tensor &b);
/// `weight` is [out, in].
Tensor linear(const Tensor &x, const Tensor &weight, const std::optional<Tensor> &bias = {});

struct AttentionOptions {
  /// Booleans that keep keys, or floats that are added to the scores.
  std::optional<Tensor> mask;
  /// By default, one over the square root of the head size.
  std::optional<double> scale;
  bool causal = false;
  /// Consecutive query heads may share a key and value head.
  bool groupedHeads = false;
  /// For each head, the score of one more key, which has no value.
  std::optional<Tensor> sinks = {};
  /// Unless it is 0, a scaled product x becomes softCap * tanh(x / softCap).
  double softCap = 0;
};

/// PyTorch's `scaled_dot_product_attention`, on [batch..., heads, positions, size].
Tensor attention(const Tensor &query, const Tensor &key, const Tensor &value,
                 const AttentionOptions &options = {});

/// For each token of `x`, the sum of the experts that it has `chosen`, times their `shares`. The
/// `layers` and the rest are as the reference describes them for `kerf.experts`.
Tensor experts(const Tensor &x, const Tensor &chosen, const Tensor &shares, ArrayRef<Tensor> layers,
               const rt::Gating &gating = {}, bool transposed = false);

} // namespace kerf::nn

#endif // KERF_IMPORT_PRODUCTS_H
