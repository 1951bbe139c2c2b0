#include "kerf/Import/HuggingFace/Sequences.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

namespace kerf::hf {

using nn::Tensor;

/// What each token's predecessor in the row has, and zero for the first.
static Tensor previous(const Tensor &x) { return nn::pad(x, 1, 1, -1); }

static Tensor startsDocument(const Tensor &positions, const std::optional<Tensor> &isReal,
                             Boundary boundary) {
  Tensor before = previous(positions);
  if (!isReal && boundary == Boundary::RestartOrJump)
    return nn::notEqual(positions, before + 1);
  Tensor restarts = positions <= before;
  if (!isReal)
    return restarts;
  // The positions of padding are arbitrary, so after it only position 0 starts a document.
  Tensor followsReal = previous(*isReal);
  return *isReal & nn::where(followsReal, restarts, nn::equal(positions, 0));
}

Sequences readSequences(Model &model, const Tensor &ids, Boundary boundary) {
  Sequences sequences;
  if (std::optional<Tensor> mask = model.tokenInput("attention_mask", ids)) {
    sequences.isReal = nn::notEqual(*mask, 0);
    sequences.visible = nn::unsqueeze(*sequences.isReal, 1);
  }
  sequences.positions = model.tokenInput("position_ids", ids, /*mayBeOneRow=*/true);
  if (sequences.positions) {
    Tensor starts = startsDocument(*sequences.positions, sequences.isReal, boundary);
    Tensor documents = nn::cumsum(nn::convert(starts, model.builder.i64()), 1);
    Tensor ofQueries = nn::unsqueeze(documents, 2);
    Tensor together = nn::equal(ofQueries, nn::unsqueeze(documents, 1));
    sequences.visible = sequences.visible ? together & *sequences.visible : together;
  }
  if (sequences.visible)
    sequences.visible = nn::unsqueeze(*sequences.visible, 1);
  return sequences;
}

} // namespace kerf::hf
