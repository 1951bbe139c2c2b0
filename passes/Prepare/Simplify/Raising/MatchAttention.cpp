// Finds attention's forward pass, from its softmax outwards.

#include "../Folding.h"
#include "WrittenAttention.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// These bound the work for one softmax. A spec also needs a letter for each dimension.
constexpr unsigned maxSteps = 8, maxOps = 128, maxRank = 32;

std::pair<Labelled, double> withoutScale(Labelled x) {
  double scale = 1;
  x = x.throughWidening();
  for (unsigned step = 0; step < maxSteps && x == x.source(); ++step) {
    const auto scaled = x.scaled();
    if (!scaled)
      break;
    x = scaled->first.throughWidening();
    scale *= scaled->second;
  }
  return {x, scale};
}

/// The condition under which `x` is `number`, and its other value, if it has just two.
static std::optional<std::pair<Condition, double>> whereEquals(const Labelled &x, double number,
                                                               MaskAnalysis &masks) {
  const std::optional<TwoValued> two = masks.twoValued(x.value);
  if (!two || !two->condition || (two->ifTrue != number && two->ifFalse != number))
    return std::nullopt;
  const bool wanted = two->ifTrue == number;
  return std::pair(Condition{{two->condition, x.letters}, wanted},
                   wanted ? two->ifFalse : two->ifTrue);
}

std::optional<std::pair<ScoreStep, Labelled>> matchFill(const Labelled &filled,
                                                        MaskAnalysis &masks) {
  const auto choice = filled.operandsOf(Select), factors = filled.operandsOf(Mul);
  for (unsigned side : {1, 2})
    if (std::optional<double> fill = choice.empty() ? std::nullopt : choice[3 - side].number()) {
      const auto keeps = whereEquals(choice[0], side == 1, masks);
      return std::pair(ScoreStep{{}, keeps ? keeps->first : Condition{choice[0], side == 1}, *fill},
                       choice[side]);
    }
  for (auto [side, factor] : llvm::enumerate(factors))
    if (const auto keeps = whereEquals(factor, 1, masks); keeps && keeps->second == 0)
      return std::pair(ScoreStep{{}, keeps->first, 0}, factors[1 - side]);
  return std::nullopt;
}

/// Whether some chain of steps leads up to a product. It asks nothing about masks.
static bool reachesProduct(const Labelled &scores, unsigned depth) {
  const Labelled own = scores.source();
  auto op = own.value.getDefiningOp<ElementwiseOp>();
  if (!op || depth == 0 ||
      !llvm::is_contained({Add, Sub, Mul, Div, Select, Tanh}, op.getFunction()))
    return bool(own.value.getDefiningOp<EinsumOp>());
  return llvm::any_of(op.getInputs(),
                      [&](Value input) { return reachesProduct({input, own.letters}, depth - 1); });
}

static void addBias(WrittenAttention &attention, const Labelled &bias, double factor,
                    MaskAnalysis &masks) {
  // `scores * keep - 1e10 * (1 - keep)` is one fill.
  if (!attention.steps.empty() && !attention.steps.back().bias)
    if (const auto zero = whereEquals(bias, 0, masks);
        zero && zero->first.isSame(attention.steps.back().keeps)) {
      attention.steps.back().number += factor * zero->second;
      return;
    }
  attention.steps.push_back({bias, {}, factor});
}

/// The product that `scores` come from. The steps on the way are recorded only if there is one.
static Labelled matchScores(const Labelled &scores, WrittenAttention &attention,
                            MaskAnalysis &masks, unsigned depth) {
  Labelled own = scores.source();
  if (own.letters.size() != attention.softmax.letters.size() || depth == 0)
    return {};
  if (own.value.getDefiningOp<EinsumOp>())
    return own;
  auto from = [&](const Labelled &x) { return matchScores(x, attention, masks, depth - 1); };
  if (const auto scaled = own.scaled()) {
    const Labelled product = from(scaled->first);
    attention.scale *= product ? scaled->second : 1;
    attention.softCap *= product ? std::abs(scaled->second) : 1;
    for (ScoreStep &step : attention.steps)
      step.number *= scaled->second;
    return product;
  }
  if (const auto squashed = own.operandsOf(Tanh); !squashed.empty()) {
    WrittenAttention inner = attention;
    Labelled product = matchScores(squashed[0], inner, masks, depth - 1);
    if (!product || !inner.steps.empty() || inner.softCap != 0)
      return {};
    attention.scale = inner.scale;
    attention.softCap = 1;
    return product;
  }
  if (const auto fill = matchFill(own, masks)) {
    const Labelled product = from(fill->second);
    if (product)
      attention.steps.push_back(fill->first);
    return product;
  }
  const bool subtracts = bool(definedBy(own.value, Sub));
  const auto summands = own.operandsOf(subtracts ? Sub : Add);
  for (unsigned side = 0; side + subtracts < summands.size(); ++side)
    if (const Labelled product = from(summands[side])) {
      addBias(attention, summands[1 - side], subtracts ? -1 : 1, masks);
      return product;
    }
  return {};
}

static Condition withoutNegations(Condition condition) {
  for (unsigned step = 0; step < maxSteps && !condition.value.operandsOf(Not).empty(); ++step)
    condition = {condition.value.operandsOf(Not)[0], !condition.wanted};
  return condition;
}

/// Whether `condition` is "some score of the row is not minus infinity", as PyTorch's safe softmax
/// has it.
static bool isRowSeen(Condition condition, const Labelled &scores, StringRef over) {
  auto differsFromLowest = [](const Condition &test) {
    const auto compared = test.value.withNumber(test.wanted ? Ne : Eq);
    return compared && compared->second == -INFINITY ? compared->first : Labelled();
  };
  condition = withoutNegations(condition);
  if (const Labelled maximum = differsFromLowest(condition)) {
    const auto row = Reduced::match(maximum, Reduction::Max);
    return row && row->lettersIn(scores) == over;
  }
  const auto any =
      condition.wanted ? Reduced::match(condition.value, Reduction::Max) : std::nullopt;
  const Labelled each = any ? differsFromLowest(withoutNegations({any->input})) : Labelled();
  return each && any->lettersIn(scores, each) == over;
}

bool WrittenAttention::isWeights(const Labelled &x, MaskAnalysis &masks) const {
  if (x.isSame(softmax))
    return true;
  const auto guard = matchFill(x, masks);
  if (!guard || sinks || guard->first.number != 0 || !guard->second.isSame(softmax))
    return false;
  const Labelled scores{softmax.value.getDefiningOp()->getOperand(0), softmax.letters};
  return isRowSeen(guard->first.keeps, scores, keyLetters) ||
         (!steps.empty() && !steps.back().bias && steps.back().number == -INFINITY &&
          steps.back().keeps.isSame(guard->first.keeps));
}

/// In `softmax(concat(scores, sinks))[..., :-1]`, the first and the last op.
struct AroundSinks {
  ConcatOp joined;
  SliceOp weights;
};

static std::optional<AroundSinks> matchSinks(SoftmaxOp softmax) {
  if (softmax.getDims().size() != 1)
    return std::nullopt;
  const int64_t dim = softmax.getDims()[0];
  const std::string letters = Labelled::of(softmax).letters;
  Labelled scores{softmax.getInput(), letters};
  // A softmax is the same for any number that is taken from a whole row.
  if (const auto shifted = scores.operandsOf(Sub);
      !shifted.empty() && !shifted[1].source().has(letters[dim]))
    scores = shifted[0];
  scores = scores.source();
  Value weights = softmax;
  while (weights.hasOneUse() && weights.user_begin()->getNumResults() == 1 &&
         definedBy(weights.user_begin()->getResult(0), Cast) &&
         isa<FloatType>(elementTypeOf(weights.user_begin()->getResult(0))))
    weights = weights.user_begin()->getResult(0);
  auto joined = scores.value.getDefiningOp<ConcatOp>();
  auto kept = weights.hasOneUse() ? dyn_cast<SliceOp>(*weights.user_begin()) : nullptr;
  if (!joined || !kept || scores.letters != letters || joined.getDim() != dim ||
      joined.getInputs().size() != 2 || shapeOf(joined.getInputs()[1])[dim] != 1 ||
      kept.getStart() != 0 || kept.getStep() != 1 ||
      shapeOf(kept) != shapeOf(joined.getInputs()[0]))
    return std::nullopt;
  return AroundSinks{joined, kept};
}

/// Follows the scores through the ops that keep their size or sum their rows. Fails unless every
/// path ends in a product.
static bool findReaders(Value scores, SetVector<Value> &reached, SmallVector<Reader> &readers,
                        std::optional<AroundSinks> sinks) {
  reached.insert(scores);
  unsigned uses = 0;
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (++uses > maxOps)
        return false;
      // The analysis of masks leaves conditions that nothing reads.
      if (isOpTriviallyDead(user))
        continue;
      if (sinks && &use == &sinks->joined->getOpOperand(0))
        reached.insert(sinks->weights);
      else if (auto product = dyn_cast<EinsumOp>(user))
        readers.push_back({product, use.getOperandNumber()});
      else if (isa<ElementwiseOp, BroadcastOp, TransposeOp, ReduceOp, SoftmaxOp, DetachOp>(user))
        reached.insert(user->getResult(0));
      else
        return false;
    }
  return llvm::none_of(readers, [&](Reader reader) {
    return reached.contains(reader.product->getOperand(1 - reader.side));
  });
}

static bool matchQueryAndKey(WrittenAttention &attention, const Labelled &product) {
  const auto tensors = labelEinsum(product.value.getDefiningOp<EinsumOp>(), 2, product.letters, "");
  const unsigned key = tensors[0].hasAny(attention.keyLetters) ? 0 : 1;
  attention.headLetters = lettersExcept(tensors[1 - key].letters, product.letters);
  if (tensors[1 - key].hasAny(attention.keyLetters) || attention.headLetters.empty())
    return false;
  for (auto [operand, side] : {std::pair(&attention.key, key), {&attention.query, 1 - key}}) {
    const auto [bare, scale] = withoutScale(tensors[side]);
    *operand = bare;
    attention.scale *= scale;
  }
  return attention.query.hasAll(attention.headLetters) &&
         attention.key.hasAll(attention.headLetters) && std::isnormal(attention.scale) &&
         std::isnormal(float(attention.scale));
}

/// Matches the product of the weights and the values.
static bool matchMix(WrittenAttention &attention, Reader reader, MaskAnalysis &masks) {
  const Labelled weights = labelAsScores(attention, reader);
  if (!weights || !attention.isWeights(weights, masks))
    return false;
  const auto tensors =
      labelEinsum(reader.product, reader.side, weights.letters, attention.takenLetters());
  if (lettersExcept(attention.softmax.letters, tensors[2].letters) != attention.keyLetters ||
      attention.softmax.hasAll(tensors[2].letters))
    return false;
  attention.value = tensors[1 - reader.side].throughWidening();
  attention.result = tensors[2];
  return attention.value.hasAll(lettersExcept(tensors[2].letters, attention.softmax.letters));
}

Labelled labelAsScores(const WrittenAttention &attention, Reader reader) {
  const Labelled own = Labelled::of(reader.product->getOperand(reader.side));
  if (own.letters.size() != attention.softmax.letters.size())
    return {};
  SmallVector<Labelled> work{own};
  for (size_t next = 0; next < work.size() && next < maxOps; ++next) {
    const Labelled x = work[next].source();
    if (x.letters.size() != own.letters.size())
      continue;
    for (const Labelled &known : {attention.softmax, attention.product}) {
      if (x.value != known.value)
        continue;
      Labelled renamed = own;
      for (char &letter : renamed.letters)
        letter = known.letters[x.letters.find(letter)];
      return renamed;
    }
    if (auto op = x.value.getDefiningOp<ElementwiseOp>())
      for (Value input : op.getInputs())
        if (attention.reached.contains(input) &&
            !llvm::is_contained(work, Labelled{input, x.letters}))
          work.push_back({input, x.letters});
  }
  return {};
}

std::optional<WrittenAttention> matchAttention(SoftmaxOp softmax,
                                               function_ref<MaskAnalysis &()> masks) {
  WrittenAttention attention;
  std::optional<AroundSinks> sinks = matchSinks(softmax);
  attention.softmax = Labelled::of(sinks ? Value(sinks->weights) : softmax);
  if (sinks)
    attention.sinks = {sinks->joined.getInputs()[1], attention.softmax.letters};
  for (int64_t dim : softmax.getDims())
    attention.keyLetters += attention.softmax.letters[dim];
  const Labelled scores{sinks ? sinks->joined.getInputs()[0] : softmax.getInput(),
                        attention.softmax.letters};
  if (attention.keyLetters.empty() || rankOf(softmax) > maxRank ||
      !reachesProduct(scores, maxSteps - 1))
    return std::nullopt;
  attention.product = matchScores(scores, attention, masks(), maxSteps);
  SmallVector<Reader> readers;
  if (!attention.product || !matchQueryAndKey(attention, attention.product) ||
      !findReaders(attention.product.value, attention.reached, readers, sinks) ||
      !attention.reached.contains(attention.softmax.value))
    return std::nullopt;
  for (ScoreStep &step : attention.steps) {
    if (attention.reached.contains((step.bias ? step.bias : step.keeps.value).value))
      return std::nullopt;
    // In f64 a score still counts beside a fill of -2^24, so a bias may bring its key back.
    if (!step.bias && elementTypeOf(softmax).isF64() && step.number > -0x1p53 &&
        llvm::any_of(attention.steps, [](const ScoreStep &other) { return bool(other.bias); }))
      return std::nullopt;
    if (!step.bias && !elementTypeOf(softmax).isF64())
      step.number = roundTo(Float32Type::get(softmax.getContext()), step.number);
    if (!step.bias && !hides(step.number, elementTypeOf(attention.product.value)))
      return std::nullopt;
  }

  // No producer's backward pass is known for these two.
  if (sinks || attention.softCap != 0)
    return readers.size() == 1 && std::isfinite(attention.softCap) &&
                   matchMix(attention, readers[0], masks())
               ? std::optional(attention)
               : std::nullopt;
  for (auto [index, reader] : llvm::enumerate(readers)) {
    WrittenAttention found = attention;
    SmallVector<Reader> others = readers;
    others.erase(others.begin() + index);
    if (matchMix(found, reader, masks()) &&
        (others.empty() || matchGradients(found, others, masks())))
      return found;
  }
  return matchGradients(attention, readers, masks()) ? std::optional(attention) : std::nullopt;
}

} // namespace kerf
