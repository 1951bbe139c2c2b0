// Choosing a token from logits that may be split. Only a few numbers of each row leave a rank.
//
// Sampling takes the largest logit after Gumbel noise is added. The noise is a hash of the seed,
// the row, the position and the token, and every sum is of integers, so no mesh changes the choice.

#ifndef KERF_PASSES_RESHARD_DECODE_SAMPLING_H
#define KERF_PASSES_RESHARD_DECODE_SAMPLING_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The first of the largest of each row of `logits`, or -1 for a row that has a NaN.
Value chooseLargest(TensorBuilder &b, Value logits);

/// `key` is a scalar, and `positions` has one number for each row. `topK` may be 0 for all.
Value drawToken(TensorBuilder &b, Value logits, Value key, Value positions, double temperature,
                int64_t topK, double topP);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_DECODE_SAMPLING_H
