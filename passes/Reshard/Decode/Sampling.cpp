#include "Sampling.h"

#include "kerf/Dialect/Dropout.h"

namespace kerf {

using enum Function;

static Value spread(TensorBuilder &b, Value perRow, Value like) {
  return b.broadcast(perRow, shapeOf(like), 0);
}

/// The least of the `tokens` that have the row's largest score.
static Value findBest(TensorBuilder &b, Value scores, Value tokens) {
  constexpr double none = -0x1p40;
  // A NaN becomes the largest, whatever a maximum over ranks makes of one.
  Value isNumber = b.apply(Eq, {scores, scores});
  scores = b.apply(Select, {isNumber, scores, b.splatLike(INFINITY, scores)});
  Value isBest = b.apply(Eq, {scores, spread(b, b.reduce(Reduction::Max, scores, 1), scores)});
  Value order = b.apply(Select, {isNumber, b.apply(Neg, tokens), b.splatLike(1, tokens)});
  return b.apply(
      Neg, b.reduce(Reduction::Max, b.apply(Select, {isBest, order, b.splatLike(none, order)}), 1));
}

Value chooseLargest(TensorBuilder &b, Value logits) {
  return findBest(b, b.cast(logits, b.builder.getF32Type()), b.iota(shapeOf(logits), 1));
}

/// Keeps the highest scores, as few as have the `wanted` sum of `masses`, and all that tie with the
/// last. The bits of a float that is not negative are in its own order, so this finds those of the
/// largest gap below the best score that is kept, four at a time.
static Value keepHighest(TensorBuilder &b, Value scores, Value gaps, Value masses, Value wanted) {
  constexpr int64_t digitBits = 4, digits = 1 << digitBits;
  const Type i64 = b.builder.getI64Type();
  const SmallVector<int64_t> tried{shapeOf(scores)[0], digits};
  const SmallVector<int64_t> all{tried[0], digits, shapeOf(scores)[1]};
  Value bits = b.bitcast(gaps, b.builder.getI32Type()), found = b.splatLike(0, wanted);
  for (int64_t shift = 32 - digitBits; shift >= 0; shift -= digitBits) {
    const double unit = std::ldexp(1, shift);
    Value ends = b.apply(Mul, b.apply(Add, b.iota(tried, 1), 1), unit);
    ends = b.apply(Add, {ends, b.broadcast(found, tried, 0)});
    Value isInside =
        b.apply(Lt, {b.broadcast(b.cast(bits, i64), all, {0, 2}), b.broadcast(ends, all, {0, 1})});
    Value each = b.broadcast(masses, all, {0, 2});
    Value sums =
        b.reduce(Reduction::Sum, b.apply(Select, {isInside, each, b.splatLike(0, each)}), 2);
    Value fallsShort = b.cast(b.apply(Lt, {sums, b.broadcast(wanted, tried, 0)}), i64);
    found = b.apply(Add, {found, b.apply(Mul, b.reduce(Reduction::Sum, fallsShort, 1), unit)});
  }
  Value isCut = b.apply(And, {b.apply(Gt, {b.cast(bits, i64), spread(b, found, scores)}),
                              b.apply(Eq, {scores, scores})});
  return b.apply(Select, {isCut, b.splatLike(-INFINITY, scores), scores});
}

static Value gapsOf(TensorBuilder &b, Value scores) {
  return b.apply(Abs,
                 b.apply(Sub, {spread(b, b.reduce(Reduction::Max, scores, 1), scores), scores}));
}

static Value keepNucleus(TensorBuilder &b, Value scores, double share) {
  const Type i64 = b.builder.getI64Type();
  Value gaps = gapsOf(b, scores), real = b.apply(Mul, b.apply(Exp, b.apply(Neg, gaps)), 0x1p36);
  Value masses =
      b.cast(b.apply(Select, {b.apply(Eq, {real, real}), real, b.splatLike(0, real)}), i64);
  Value total = b.cast(b.reduce(Reduction::Sum, masses, 1), b.builder.getF64Type());
  return keepHighest(b, scores, gaps, masses,
                     b.cast(b.apply(Ceil, b.apply(Mul, total, share)), i64));
}

Value drawToken(TensorBuilder &b, Value logits, Value key, Value positions, double temperature,
                int64_t topK, double topP) {
  // Up to this share of a split dimension, a sort exchanges only its candidates.
  constexpr int64_t tokensPerCandidate = 32;
  const int64_t vocabulary = shapeOf(logits)[1];
  Value scores = b.cast(logits, b.builder.getF32Type()), tokens = b.iota(shapeOf(logits), 1);
  if (topK > 0 && topK * tokensPerCandidate <= vocabulary) {
    tokens = b.argsort(scores, 1, topK, /*descending=*/true);
    scores = b.takeAlong(scores, 1, tokens);
  } else if (topK > 0 && topK < vocabulary) {
    scores = keepHighest(b, scores, gapsOf(b, scores), b.splatLike(1, tokens),
                         b.splatLike(topK, positions));
  }
  // The best score is made 0 first, so that a low temperature cannot overflow.
  Value best = spread(b, b.reduce(Reduction::Max, scores, 1), scores);
  scores = b.apply(Div, b.apply(Sub, {scores, best}), std::max(temperature, 1e-30));
  if (topP < 1)
    scores = keepNucleus(b, scores, topP);

  // Neighbouring rows have neighbouring counters, so the key can stand for the first row's number.
  constexpr double mostRows = 1 << 24;
  Value draws = b.apply(Add, {spread(b, b.apply(Mul, positions, vocabulary), tokens), tokens});
  Value counters = b.apply(Add, {b.apply(Mul, draws, mostRows), b.iota(shapeOf(tokens), 0)});
  Value waiting = b.apply(Neg, b.apply(Log1p, b.apply(Neg, uniformAt(b, key, counters))));
  return findBest(b, b.apply(Sub, {scores, b.apply(Log, waiting)}), tokens);
}

} // namespace kerf
