// Attention and RotaryEmbedding. Both take heads as [batch, heads, positions, size], or joined in
// the last of three dimensions.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace kerf::onnx {

using namespace nn;
using llvm::formatv;

/// `x` as [batch, heads, positions, size]. The attribute counts the heads.
static Tensor splitHeads(Node &n, const Tensor &x, StringRef attribute) {
  if (!x.isFloat() || (x.rank() != 3 && x.rank() != 4))
    return n.fail(x.str() + " is not a float tensor of 3 or 4 dimensions");
  int64_t heads = x.rank() == 3 ? n.integer(attribute) : n.integer(attribute, 0);
  if (x.rank() == 4 && (heads == 0 || heads == x.size(1)))
    return x;
  if (x.rank() == 4 || heads < 1 || x.size(2) % heads != 0)
    return n.fail(formatv("{0} = {1} does not fit {2}", attribute, heads, x.str()));
  return transpose(unflatten(x, 2, {heads, -1}), 1, 2);
}

/// `y` in the form that `input` had.
static Tensor joinHeads(const Tensor &y, const Tensor &input) {
  return input.rank() == 3 ? flatten(transpose(y, 1, 2), 2, 3) : y;
}

/// `scores`, or another mask, with `mask` applied.
static Tensor masked(const Tensor &scores, const Tensor &mask) {
  if (!mask.isBool())
    return scores + mask;
  return scores.isBool() ? scores & mask : where(mask, scores, -HUGE_VAL);
}

/// Moves causality into the mask. The queries follow `past` keys.
static void spellOutCausal(AttentionOptions &options, const Tensor &q, const Tensor &k,
                           int64_t past) {
  if (!std::exchange(options.causal, false))
    return;
  Shape plane{q.size(2), k.size(2)};
  Tensor seen = q.builder().iota(plane, 1) <= q.builder().iota(plane, 0) + past;
  options.mask = options.mask ? masked(*options.mask, seen) : seen;
}

/// The scores as `qk_matmul_output_mode` numbers them: scaled, capped, masked, and as weights.
static std::array<Tensor, 4> scoreStages(const Tensor &q, const Tensor &k,
                                         const AttentionOptions &options, double cap,
                                         Type softmaxType) {
  Tensor keys = repeatEach(widen(k), 1, q.size(1) / k.size(1));
  Tensor scaled = einsum("bhsd,bhtd->bhst", {widen(q), keys}) *
                  options.scale.value_or(1 / std::sqrt(static_cast<double>(q.size(3))));
  Tensor capped = cap == 0 ? scaled : apply(Function::Tanh, {scaled / cap}) * cap;
  Tensor biased = options.mask ? masked(capped, *options.mask) : capped;
  // A query that sees no key has weights of zero. Its softmax must not be a NaN, for the gradient.
  Tensor seesKey = amax(notEqual(biased, -HUGE_VAL), -1, /*keep=*/true);
  Tensor logits = where(seesKey, biased, 0);
  Tensor weights = softmax(softmaxType ? convert(logits, softmaxType) : logits, -1);
  return {scaled, capped, biased, where(seesKey, weights, 0)};
}

static Results attend(Node &n) {
  n.requireOpset(23);
  Tensor q = splitHeads(n, n.tensor(0), "q_num_heads");
  Tensor k = splitHeads(n, n.tensor(1), "kv_num_heads");
  Tensor v = splitHeads(n, n.tensor(2), "kv_num_heads");
  int64_t past = 0;
  if (n.has(4) || n.has(5)) {
    past = n.tensor(4).size(2);
    k = concat({n.tensor(4), k}, 2);
    v = concat({n.tensor(5), v}, 2);
  }
  Type type = q.element(), softmaxType;
  if (n.has("softmax_precision"))
    softmaxType = n.program.elementType(n.integer("softmax_precision"));
  double cap = n.real("softcap", 0);
  int64_t stage = n.integer("qk_matmul_output_mode", 0);
  AttentionOptions options{.causal = n.flag("is_causal"), .groupedHeads = true};
  if (n.has("scale"))
    options.scale = n.real("scale");
  if (n.has(3))
    options.mask = n.tensor(3).isBool() ? n.tensor(3) : toFloat(n.tensor(3));
  if (n.failed() || stage < 0 || stage > 3)
    return n.fail("qk_matmul_output_mode must be from 0 to 3");
  if (k.size(1) != v.size(1))
    return n.fail("key " + k.str() + " and value " + v.str() + " differ in their heads");

  if (past > 0)
    spellOutCausal(options, q, k, past);
  // This also checks the shapes for what follows. What no output needs is dropped later.
  Tensor y = attention(q, k, convert(v, type), options);
  // kerf.attention has no cap, and its softmax is in f32 unless the operands are wider.
  bool isFused = cap == 0 && (!softmaxType || softmaxType == type ||
                              promoteTypes(type, n.model.f32()) == softmaxType);
  if (n.failed() || (isFused && n.outputCount < 4))
    return {joinHeads(y, n.tensor(0)), k, v};

  spellOutCausal(options, q, k, past);
  std::array<Tensor, 4> stages = scoreStages(q, k, options, cap, softmaxType);
  if (!isFused)
    y = matmul(convert(stages.back(), type), repeatEach(v, 1, q.size(1) / v.size(1)));
  return {joinHeads(convert(y, type), n.tensor(0)), k, v, convert(stages[stage], type)};
}

static Tensor rotate(Node &n) {
  n.requireOpset(23);
  Tensor x = splitHeads(n, n.tensor(), "num_heads");
  int64_t size = x.size(3), rotated = n.integer("rotary_embedding_dim", 0);
  rotated = rotated == 0 ? size : rotated;
  if (rotated < 0 || rotated > size || rotated % 2 != 0)
    return n.fail(
        formatv("{0} of a head's {1} elements cannot be rotated in pairs", rotated, size));
  int64_t half = rotated / 2;
  auto readCache = [&](size_t input) {
    Tensor cache = n.tensor(input);
    if (cache.rank() != (n.has(3) ? 2 : 3) || cache.size(-1) != half)
      return n.fail(formatv("{0} does not hold {1} numbers for each position", cache.str(), half));
    if (n.has(3))
      cache = take(cache, 0, wrapIndex(n.tensor(3), cache.size(0)));
    Tensor aligned = unsqueeze(widen(cache), -3);
    return broadcastTo(aligned, {x.size(0), x.size(1), x.size(2), half});
  };
  Tensor cos = readCache(1), sin = readCache(2);

  bool isInterleaved = n.flag("interleaved");
  int64_t step = isInterleaved ? 2 : 1;
  Tensor first = widen(slice(x, 3, 0, half, step));
  Tensor second = widen(slice(x, 3, isInterleaved ? 1 : half, half, step));
  Tensor real = first * cos - second * sin, imaginary = first * sin + second * cos;
  Tensor turned = isInterleaved
                      ? flatten(concat({unsqueeze(real, 4), unsqueeze(imaginary, 4)}, 4), 3, 4)
                      : concat({real, imaginary}, 3);
  Tensor y = concat({convert(turned, x.element()), slice(x, 3, rotated, size - rotated)}, 3);
  return joinHeads(y, n.tensor());
}

void addAttentionOperators(OperatorTable &table) {
  table["Attention"] = attend;
  table["RotaryEmbedding"] = rotate;
}

} // namespace kerf::onnx
