// The steps of an rt::Experts, which both targets take in this order.
//
// The entries are sorted by expert, and the rows are then worked on in rounds, of which there are
// enough for every entry to be this rank's. No step needs the host: each reads from the device
// which rows there are, and a round without any does nothing.

#ifndef KERF_RUNTIME_EXPERTSTEPS_H
#define KERF_RUNTIME_EXPERTSTEPS_H

#include "kerf/Runtime/Calls/Experts.h"

namespace kerf::rt::experts {

/// Rows count from `first` of the sorted list.
struct Round {
  DType dtype;
  int32_t tokens, choices, experts, first, rows;
  const int64_t *chosen;
  int32_t *starts;            ///< Of each expert in the sorted list, and then its end.
  int32_t *entryOf, *tokenOf; ///< For each place in the list.
  int32_t *rowOf;             ///< The place of each entry that has one.

  KERF_HOST_DEVICE int32_t within(int32_t place) const {
    return place < first ? 0 : place - first > rows ? rows : place - first;
  }
};

/// A matrix with a row for each row of the round, or else for each token.
struct Rows {
  char *data = nullptr;
  int32_t width = 0;
  bool byToken = false;
};

/// Fills the lists of `Round`. The entries of one expert keep their order.
struct Sort {
  int32_t chunk, chunks;
  int32_t *counts;  ///< Room for each expert in each chunk.
  char *sharesGrad; ///< Is set to zeros, if there is one.
};

/// out[r] = in[r] . weight[e] + bias[e], for the expert e of row r, and plus a second such product.
struct RowProduct {
  Rows in, out;
  const char *weight, *bias;
  bool isInFirst; ///< A matrix is [in, out].
  char *secondIn = nullptr;
  const char *secondWeight = nullptr;
};

/// out[e] = left^T . right, over the rows of e. Later rounds add to what the first one wrote.
struct WeightProduct {
  Rows left, right;
  char *out;
};

/// out[e] = the sum of e's rows, each times its share if there are `shares`. It adds likewise.
struct RowSum {
  Rows in;
  const char *shares;
  char *out;
};

/// hidden = share * gate(inner). The share comes here, so that no expert's output need be kept.
///
/// With `sharesGrad`, `hidden` first holds the gradient of gate(inner), as if the share were 1, and
/// the step also writes `innerGrads`, which may be `inner`, and the gradients of the round's
/// shares.
struct Activate {
  Gate gate;
  char *inner[2]; ///< The second may be null.
  Rows hidden;
  const char *shares;
  char *sharesGrad = nullptr, *innerGrads[2] = {};
  Rows outGrad = {};
  const char *downBias = nullptr;
};

/// out[t] = the sum over t's rows of in[r] + share * bias[e]. Later rounds add to it.
struct Combine {
  Rows in;
  char *out;
  const char *shares, *bias;
};

/// Calls `take(round, step)` for each step, for as long as that returns true.
template <typename Take>
void forEachStep(const Experts &op, char *arena, Take take) {
  auto at = [&](std::optional<int64_t> offset) { return offset ? arena + *offset : nullptr; };
  const ExpertSizes::Parts parts = op.partsOfScratch(op.dtype);
  char *scratch = at(op.scratch), *shares = at(op.shares);
  auto list = [&](int64_t part) { return reinterpret_cast<int32_t *>(scratch + part); };
  Round round = {op.dtype,
                 int32_t(op.tokens),
                 int32_t(op.choices),
                 int32_t(op.experts),
                 0,
                 int32_t(op.roundRows),
                 reinterpret_cast<const int64_t *>(at(op.chosen)),
                 list(parts.starts),
                 list(parts.entryOf),
                 list(parts.tokenOf),
                 list(parts.rowOf)};
  bool goesOn = true;
  auto step = [&](const auto &each) { goesOn = goesOn && take(round, each); };

  const ExpertGradients *grads = op.gradients ? &*op.gradients : nullptr;
  const auto width = int32_t(op.width), size = int32_t(op.hidden);
  const Rows input = {at(op.input), width, true}, hidden = {scratch + parts.hidden, size},
             wide = {scratch + parts.wide, width};
  const ExpertLayer &down = op.layers.back();
  const int count = int(op.innerLayers());
  step(Sort{int32_t(op.chunk()), int32_t(op.chunks()), list(parts.counts),
            grads ? at(grads->sharesGrad) : nullptr});

  for (; goesOn && round.first < op.entries(); round.first += round.rows) {
    Activate activate = {Gate(op.gating, count == 2), {}, hidden, shares};
    const bool isKept = op.kept && round.first == 0;
    for (int i = 0; i < count; ++i) {
      activate.innerGrads[i] = scratch + parts.inner[i];
      activate.inner[i] =
          isKept ? at(op.kept) + i * op.innerBytes(op.dtype) : activate.innerGrads[i];
      if (!grads || !isKept)
        step(RowProduct{input,
                        {activate.inner[i], size},
                        at(op.layers[i].weight),
                        at(op.layers[i].bias),
                        op.transposed});
    }
    if (!grads) {
      step(activate);
      step(RowProduct{hidden, wide, at(down.weight), nullptr, op.transposed});
      step(Combine{wide, at(op.out), shares, at(down.bias)});
      continue;
    }

    const Rows outGrad = activate.outGrad = {at(grads->outGrad), width, true};
    activate.sharesGrad = at(grads->sharesGrad);
    activate.downBias = at(down.bias);
    step(RowProduct{outGrad, hidden, at(down.weight), nullptr, !op.transposed});
    step(activate);
    step(RowProduct{{activate.innerGrads[0], size},
                    wide,
                    at(op.layers[0].weight),
                    nullptr,
                    !op.transposed,
                    activate.innerGrads[1],
                    at(op.layers[1].weight)});
    step(Combine{wide, at(op.out), shares, nullptr});
    for (int i = 0; i < int(grads->layers.size()); ++i) {
      const Rows in = i < count ? input : hidden,
                 out = i < count ? Rows{activate.innerGrads[i], size} : outGrad;
      step(WeightProduct{op.transposed ? in : out, op.transposed ? out : in,
                         at(grads->layers[i].weight)});
      if (char *bias = at(grads->layers[i].bias))
        step(RowSum{out, i < count ? nullptr : shares, bias});
    }
  }
}

} // namespace kerf::rt::experts

#endif // KERF_RUNTIME_EXPERTSTEPS_H
