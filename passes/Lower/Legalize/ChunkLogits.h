// Runs a model's head, its loss and their gradients on some of the rows at a time.

#ifndef KERF_PASSES_LOWER_LEGALIZE_CHUNKLOGITS_H
#define KERF_PASSES_LOWER_LEGALIZE_CHUNKLOGITS_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// A chunk has at least `leastRows`, and about `wantedBytes` of logits if that is more.
void chunkLogits(func::FuncOp model, int64_t leastRows, int64_t wantedBytes);

} // namespace kerf

#endif // KERF_PASSES_LOWER_LEGALIZE_CHUNKLOGITS_H
