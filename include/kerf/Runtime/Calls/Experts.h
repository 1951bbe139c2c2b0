// A mixture's experts, each on the tokens that chose it, or their gradients. Call.h explains the
// members that every call has, and ExpertSteps.h how a device carries this one out.

#ifndef KERF_RUNTIME_CALLS_EXPERTS_H
#define KERF_RUNTIME_CALLS_EXPERTS_H

#include "kerf/Runtime/Calls/Call.h"
#include "kerf/Runtime/Gating.h"

#include <algorithm>

namespace kerf::rt {

/// A token's choice of an expert is an *entry*. Those of this rank's experts are its *rows*.
struct ExpertSizes {
  int64_t tokens, choices, experts, width, hidden;
  /// How many rows are worked on at once. More take further rounds, in the same memory.
  int64_t roundRows;

  int64_t entries() const { return tokens * choices; }
  /// The sort gives a thread this many entries.
  int64_t chunk() const { return entries() > (1 << 16) ? 1024 : 128; }
  int64_t chunks() const { return (entries() + chunk() - 1) / chunk(); }

  /// The parts of the scratch, as offsets into it.
  struct Parts {
    int64_t starts, entryOf, tokenOf, rowOf, counts, inner[2], hidden, wide, end;
  };
  Parts partsOfScratch(DType dtype) const {
    int64_t end = 0;
    auto add = [&](int64_t bytes) { return (end += aligned(bytes)) - aligned(bytes); };
    const int64_t list = 4 * entries(), inner = innerBytes(dtype);
    return {add(4 * (experts + 1)),
            add(list),
            add(list),
            add(list),
            add(4 * chunks() * experts),
            {add(inner), add(inner)},
            add(inner),
            add(roundRows * width * byteWidth(dtype)),
            end};
  }
  /// Of one round's product with the first or the second matrix.
  int64_t innerBytes(DType dtype) const { return aligned(roundRows * hidden * byteWidth(dtype)); }

  static int64_t aligned(int64_t bytes) { return (bytes + 255) / 256 * 256; }
};

/// One matrix of each expert, and perhaps a bias of each.
struct ExpertLayer {
  int64_t weight;
  std::optional<int64_t> bias;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("weight", x.weight)("bias", x.bias);
  }
};

struct ExpertGradients {
  int64_t outGrad, sharesGrad;
  std::vector<ExpertLayer> layers; ///< None, if the weights are frozen.

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("out_grad", x.outGrad)("shares_grad", x.sharesGrad)("layers", x.layers);
  }
};

/// out[t] = sum over k of shares[t,k] * down(gating(gate(input[t]), up(input[t]))), with the layers
/// of expert chosen[t,k]. A choice outside [0, experts) adds nothing. All buffers are row-major,
/// `chosen` is of I64, and the others are of F16, BF16 or F32.
struct Experts : ExpertSizes {
  static constexpr const char *name = "experts";
  static constexpr int64_t mostEntries = 1 << 30, mostColumns = 1 << 24;

  DType dtype;
  Gating gating;
  bool transposed; ///< A matrix is [in, out], and not [out, in].
  /// The gate, the up layer if there is one, and the down layer.
  std::vector<ExpertLayer> layers;
  /// With `gradients`, `out` receives the input's gradient.
  int64_t input, chosen, shares, out, scratch;
  /// The first round's products with the gate and the up layer. The forward pass writes them here,
  /// and the gradient reads them, or else computes them again.
  std::optional<int64_t> kept = {};
  std::optional<ExpertGradients> gradients = {};

  /// Keeps a GPU to its plain kernels, for a comparison. It is no part of a program.
  bool isPlain = false;

  /// Whether a GPU may move rows in runs of 8, which its tensor cores need.
  bool hasWholeRuns() const { return width % 8 == 0 && hidden % 8 == 0 && !isPlain; }
  int64_t innerLayers() const { return int64_t(layers.size()) - 1; }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("dtype", x.dtype)("tokens", x.tokens)("choices", x.choices)("experts", x.experts)
     ("width", x.width)("hidden", x.hidden)("round_rows", x.roundRows)("gating", x.gating)
     ("transposed", x.transposed)("layers", x.layers)("input", x.input)("chosen", x.chosen)
     ("shares", x.shares)("out", x.out)("scratch", x.scratch)("kept", x.kept)
     ("gradients", x.gradients);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    auto visitLayers = [&](auto &layers) {
      for (auto &layer : layers) {
        visit(layer.weight, x.dtype, {x.experts, x.hidden, x.width});
        if (layer.bias)
          visit(*layer.bias, x.dtype, {x.experts, &layer == &layers.back() ? x.width : x.hidden});
      }
    };
    visitLayers(x.layers);
    visit(x.input, x.dtype, {x.tokens, x.width});
    visit(x.chosen, DType::I64, {x.tokens, x.choices});
    visit(x.shares, x.dtype, {x.tokens, x.choices});
    visit(x.out, x.dtype, {x.tokens, x.width});
    if (x.gradients) {
      visitLayers(x.gradients->layers);
      visit(x.gradients->outGrad, x.dtype, {x.tokens, x.width});
      visit(x.gradients->sharesGrad, x.dtype, {x.tokens, x.choices});
    }
    if (!x.hasSaneSizes())
      return;
    visit(x.scratch, DType::U8, {x.partsOfScratch(x.dtype).end});
    if (x.kept)
      visit(*x.kept, DType::U8, {x.innerLayers(), x.innerBytes(x.dtype)});
  }

  bool isValid() const {
    auto isLike = [](const ExpertLayer &a, const ExpertLayer &b) { return !a.bias == !b.bias; };
    return hasSaneSizes() && (isHalf(dtype) || dtype == DType::F32) && gating.limit >= 0 &&
           (layers.size() == 2 || layers.size() == 3) &&
           (!gradients || gradients->layers.empty() ||
            std::equal(layers.begin(), layers.end(), gradients->layers.begin(),
                       gradients->layers.end(), isLike));
  }

  bool hasSaneSizes() const {
    return std::min({tokens, choices, experts, width, hidden, roundRows}) > 0 &&
           std::max({choices, experts, width, hidden}) <= mostColumns && tokens <= mostEntries &&
           entries() <= mostEntries && roundRows <= entries();
  }

  std::vector<CallFigure> figures() const {
    return {{"tokens_choices_experts", {tokens, choices, experts}},
            {"width_hidden", {width, hidden}}};
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_EXPERTS_H
