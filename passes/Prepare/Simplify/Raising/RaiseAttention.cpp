// Afterwards, attention that the model spells out is one op, which never stores its scores, and so
// is its backward pass.
//
//   einsum(softmax(einsum(q, k) * scale + mask), v)   =>   attention %q, %k, %v mask %mask scale
//
// Attention gives zeros for a query that sees no key, where a plain softmax gives NaN. But a model
// that fills hidden scores with a finite number gives the mean of the values there, and so must we:
//
//   select(keeps, scores, -1e30)   =>   select(any(keeps), attention mask %keeps, mean(v))

#include "../Folding.h"
#include "AttentionFrame.h"
#include "RaisingPass.h"
#include "ScoreMask.h"

#include "kerf/Dialect/Pinned.h"
#include "kerf/Dialect/Subscripts.h"

#include <cfloat>

namespace kerf {
#define GEN_PASS_DEF_RAISEATTENTIONPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

using Replacements = SmallVector<std::pair<Value, Value>>;

/// The runs of letters that may count the queries, the likeliest first. The other letters that only
/// the query has are heads that share a key, and only a causal mask tells the two kinds apart.
static SmallVector<std::string> findQueryLetters(const WrittenAttention &written) {
  const AttentionFrame frame(written, "");
  const std::string own = lettersExcept(frame.batch(), written.key.letters + written.value.letters);
  SmallVector<std::string> runs;
  for (size_t end = 1; end <= own.size(); ++end)
    for (size_t start = 0; start < end; ++start)
      if (start + 1 == end ||
          frame.sizeOf(own.substr(start, end - start)) == frame.sizeOf(written.keyLetters))
        runs.push_back(own.substr(start, end - start));
  // The op sums a key's gradient over the queries, so the model must do the same.
  for (const WrittenGradient &gradient : written.gradients)
    if (gradient.of != WrittenGradient::Query)
      llvm::erase_if(runs, [&](StringRef run) { return gradient.result.hasAny(run); });
  llvm::sort(runs, [&](StringRef first, StringRef second) {
    auto rank = [&](StringRef run) {
      return std::tuple(frame.sizeOf(run) == frame.sizeOf(written.keyLetters), frame.sizeOf(run),
                        run);
    };
    return rank(first) > rank(second);
  });
  // A router weighs experts' outputs too, but all tokens share its matrix.
  if (runs.empty() && written.key.hasAll(frame.batch()))
    runs.emplace_back();
  return runs;
}

/// The cast that is the only reader of `x`, or else `x`.
static Labelled afterCast(const Labelled &x) {
  auto reader = x.value.hasOneUse() ? dyn_cast<ElementwiseOp>(*x.value.user_begin()) : nullptr;
  const bool isCast = reader && reader.getFunction() == Cast && !isPinned(reader) &&
                      isa<FloatType>(elementTypeOf(reader));
  return isCast ? Labelled{reader, x.letters} : x;
}

static Operation *firstGradientOf(const WrittenAttention &written) {
  Operation *first = nullptr;
  for (const WrittenGradient &gradient : written.gradients)
    if (Operation *op = gradient.result.value.getDefiningOp(); !first || op->isBeforeInBlock(first))
      first = op;
  return first;
}

/// The op before which the forward pass goes, or null if something that is needed comes too late.
static Operation *findPlace(const WrittenAttention &written) {
  Operation *backward = firstGradientOf(written);
  Operation *forward = written.result ? written.result.value.getDefiningOp() : backward;
  auto precedes = [](const Labelled &x, Operation *op) {
    Operation *source = x.value.getDefiningOp();
    return !source || source->isBeforeInBlock(op);
  };
  const bool isReady =
      !backward || (precedes(written.softmax, forward) && precedes(written.value, forward) &&
                    precedes(written.resultGradient, backward) &&
                    (!written.result || precedes(written.result, backward)));
  return isReady ? forward : nullptr;
}

namespace {

class AttentionRaiser {
public:
  AttentionRaiser(const WrittenAttention &written, MaskAnalysis &masks, Operation *first)
      : written(written), masks(masks), builder(first), b(builder, first->getLoc()),
        element(chooseType()) {}

  bool run(Replacements &replacements) {
    const SmallVector<std::string> choices = findQueryLetters(written);
    if (choices.empty())
      return false;
    query = b.convert(written.query, element);
    key = b.convert(written.key, element);
    value = b.convert(written.value, element);
    const AttentionFrame frame(written, buildMask(choices));
    AttentionOp attention = buildForward(frame);
    if (!written.gradients.empty() && !attention.fitsLibrary())
      return false;
    if (written.result) {
      Labelled out = result;
      if (seesKey)
        out = b.combine(Select, {seesKey, out, meanOverKeys(frame, value, written.keyLetters)});
      Labelled old = afterCast(written.result);
      if (elementTypeOf(old.value) != element)
        old = written.result;
      replacements.emplace_back(old.value, b.standIn(out, old));
    }
    if (!written.gradients.empty())
      buildBackward(frame, attention, replacements);
    return true;
  }

private:
  /// Whether a bias loses nothing that matters in a type of 16 bits.
  bool fits(const Labelled &bias, Type narrow) const {
    const Labelled own = bias.throughWidening();
    const std::optional<TwoValued> two = masks.twoValued(own.value);
    auto isKept = [&](double number) {
      return roundTo(narrow, number) == number || (narrow.isBF16() && hides(number, narrow));
    };
    return elementTypeOf(own.value) == narrow ||
           (two && isKept(two->ifTrue) && isKept(two->ifFalse));
  }

  /// The operands' type, if the model rounds the result to it anyway.
  Type chooseType() const {
    Type type = widerType(elementTypeOf(written.query.value), elementTypeOf(written.key.value));
    type = widerType(type, elementTypeOf(written.value.value));
    if (written.resultGradient)
      type = widerType(type, elementTypeOf(written.resultGradient.value));
    if (written.result && elementTypeOf(afterCast(written.result).value) != type)
      type = widerType(type, elementTypeOf(written.result.value));
    for (const ScoreStep &step : written.steps)
      if (step.bias && !fits(step.bias, type))
        type = widerType(type, elementTypeOf(step.bias.throughWidening().value));
    return type;
  }

  /// The lowest f32 must not round to minus infinity.
  double saturate(double number) const {
    return std::isinf(number) ? number : std::max(number, lowestOf(element));
  }

  Labelled convertBias(Labelled bias) {
    bias = bias.throughWidening();
    const std::optional<TwoValued> two = masks.twoValued(bias.value);
    if (elementTypeOf(bias.value) == element || !two || !two->condition)
      return b.convert(bias, element);
    return b.keepWhere({two->condition, bias.letters}, b.scalar(saturate(two->ifTrue), element),
                       saturate(two->ifFalse));
  }

  /// Builds the mask, and returns the one of `choices` that counts the queries.
  std::string buildMask(ArrayRef<std::string> choices) {
    ScoreMask whole;
    SmallVector<double> fills;
    bool isFilledEvenly = true;
    for (const ScoreStep &step : written.steps) {
      if (step.bias) {
        whole.biases.push_back(b.combine(Mul, step.bias.throughWidening(), step.number));
        isFilledEvenly &= fills.empty();
        continue;
      }
      for (Value term : masks.terms(step.keeps.value.value, step.keeps.wanted))
        whole.keeps.push_back({term, step.keeps.value.letters});
      fills.push_back(step.number);
    }
    const bool isFinite = llvm::any_of(fills, [](double fill) { return std::isfinite(fill); });
    const bool biasHides =
        llvm::any_of(whole.biases, [&](const Labelled &x) { return masks.mayHide(x.value); });

    Positions positions;
    auto simplifyFor = [&](const std::string &letters) {
      const AttentionFrame frame(written, letters);
      positions = {letters, written.keyLetters, frame.sizeOf(letters),
                   frame.sizeOf(written.keyLetters)};
      mask = whole;
      mask.simplify(masks, positions);
      return mask.causal;
    };
    if (llvm::none_of(choices, simplifyFor))
      simplifyFor(choices.front());
    for (Labelled &bias : mask.biases)
      bias = convertBias(bias);

    if (!isFinite || (!biasHides && mask.leavesAKey(positions)))
      return positions.queries;
    if (biasHides || written.sinks || !isFilledEvenly || !llvm::all_equal(fills)) {
      addFills(*llvm::max_element(fills));
    } else {
      seesKey = b.reduceOver(Reduction::Max, whole.condition(b).throughViews(), written.keyLetters);
      llvm::erase_if(mask.keeps, [&](const Labelled &x) { return !x.hasAny(written.keyLetters); });
    }
    return positions.queries;
  }

  /// Where fills compete with biases or sinks, they become a bias too. A query whose every score
  /// is swamped by them is zeroed, so that its scores have no effect and no gradient.
  void addFills(double highest) {
    Labelled bias = b.scalar(0, element);
    for (const ScoreStep &step : written.steps) {
      if (step.bias) {
        bias = b.combine(Add, {bias, b.combine(Mul, convertBias(step.bias), step.number)});
        continue;
      }
      const Labelled fill = b.scalar(saturate(step.number), element);
      bias = b.combine(Select, {step.keeps.value, step.keeps.wanted ? bias : fill,
                                step.keeps.wanted ? fill : bias});
    }
    mask = {{bias}, {}};
    isUnswamped =
        b.combine(Gt, b.reduceOver(Reduction::Max, bias.throughViews(), written.keyLetters),
                  saturate(highest) / 2);
    query = b.keepWhere(isUnswamped, query, 0);
  }

  /// The sum of `x` over `letters`, divided by the number of keys.
  Labelled meanOverKeys(const AttentionFrame &frame, const Labelled &x, StringRef letters) {
    const Labelled sum = b.reduceOver(Reduction::Sum, {b.widen(x.value), x.letters}, letters);
    const double repeats = double(frame.sizeOf(lettersExcept(letters, x.letters)));
    return b.convert(b.combine(Div, sum, double(frame.sizeOf(written.keyLetters)) / repeats),
                     element);
  }

  AttentionOp buildForward(const AttentionFrame &frame) {
    SmallVector<Labelled> operands{frame.pack(b, query, "sd", /*wholeBatch=*/true),
                                   frame.pack(b, key, "td", /*wholeBatch=*/false),
                                   frame.pack(b, value, "te", /*wholeBatch=*/false)};
    maskOperand = mask.operand(b);
    if (maskOperand) {
      maskOperand = maskOperand.throughViews();
      std::string roles;
      for (char role : {'s', 't'})
        if (maskOperand.hasAny(frame.group(role)))
          roles += role;
      operands.push_back(frame.pack(b, maskOperand, roles, /*wholeBatch=*/false));
    }
    if (written.sinks) {
      const Labelled own = written.sinks.throughViews();
      const std::string kept = lettersExcept(own.letters, written.keyLetters);
      const Labelled sinks{
          b.reshape(own.value,
                    llvm::map_to_vector(kept, [&](char letter) { return own.sizeOf(letter); })),
          kept};
      operands.push_back(
          frame.pack(b, sinks, sinks.hasAny(frame.group('s')) ? "s" : "", /*wholeBatch=*/false));
    }
    const auto [letters, shape] = frame.resultLike(written.result);
    Subscripts spec;
    for (const Labelled &operand : operands)
      spec.tensors.push_back(operand.letters);
    spec.tensors.push_back(letters);
    auto attention = AttentionOp::create(
        builder, b.location, RankedTensorType::get(shape, element), spec.str(), operands[0].value,
        operands[1].value, operands[2].value, maskOperand ? operands[3].value : Value(), Value(),
        APFloat(written.scale), mask.causal, mask.window);
    if (written.sinks)
      attention.getPerQueryMutable().assign(operands.back().value);
    attention.setSoftCap(written.softCap);
    result = frame.unpack(b, {attention, letters});
    return attention;
  }

  void buildBackward(const AttentionFrame &frame, AttentionOp forward, Replacements &replacements) {
    Operation *first = firstGradientOf(written);
    builder.setInsertionPoint(first);
    b.location = first->getLoc();
    const Labelled given = b.convert(written.resultGradient, element);
    const Labelled incoming = seesKey ? b.keepWhere(seesKey, given, 0) : given;
    auto pack = [&](const Labelled &x, StringRef roles) {
      return x ? frame.pack(b, x, roles, /*wholeBatch=*/true, /*ordered=*/true) : Labelled();
    };
    const Labelled primals[] = {pack(query, "sd"), pack(key, "td"), pack(value, "te")};
    const Value out = pack(result, "se").value, outGradient = pack(incoming, "se").value;
    auto op = AttentionGradOp::create(builder, b.location, primals[0].value.getType(),
                                      primals[1].value.getType(), primals[2].value.getType(),
                                      Type(), primals[0].value, primals[1].value, primals[2].value,
                                      out, outGradient, pack(maskOperand, "st").value, ValueRange(),
                                      forward.getScale(), mask.causal, mask.window, FloatAttr());

    for (const WrittenGradient &gradient : written.gradients) {
      Labelled x = frame.unpack(b, {op->getResult(gradient.of), primals[gradient.of].letters});
      if (gradient.of == WrittenGradient::Query && isUnswamped)
        x = b.keepWhere(isUnswamped, x, 0);
      x = b.reduceOver(Reduction::Sum, x, lettersExcept(x.letters, gradient.result.letters));
      if (gradient.of == WrittenGradient::Value && seesKey) {
        const Labelled unseeing = b.combine(Select, {seesKey, b.scalar(0, element), given});
        const std::string summed = lettersExcept(written.softmax.letters, x.letters);
        x = b.combine(Add, {x, meanOverKeys(frame, unseeing, summed)});
      }
      replace(gradient, x, replacements);
    }
  }

  /// Autodiff applies the query's own scale after the product, and the op has applied it already.
  void replace(const WrittenGradient &gradient, Labelled x, Replacements &replacements) {
    Labelled old = gradient.result;
    double factor = gradient.factor;
    if (old.value.hasOneUse())
      if (auto reader = dyn_cast<ElementwiseOp>(*old.value.user_begin()))
        if (const auto scaled = Labelled{reader, old.letters}.scaled();
            scaled && reader.getFunction() != Cast) {
          old.value = reader;
          factor *= scaled->second;
        }
    x = b.convert(x, elementTypeOf(old.value));
    if (std::abs(factor - 1) > (element.isF64() ? DBL_EPSILON : FLT_EPSILON))
      x = b.combine(Mul, x, factor);
    replacements.emplace_back(old.value, b.spread(x, old));
  }

  const WrittenAttention &written;
  MaskAnalysis &masks;
  OpBuilder builder;
  LabelledBuilder b;
  Type element;
  Labelled query, key, value, maskOperand, result;
  ScoreMask mask;
  Labelled seesKey;     ///< If not null, the other queries weigh all keys equally.
  Labelled isUnswamped; ///< If not null, the other queries are zeroed.
};

struct RaiseAttention : RaisingPass<impl::RaiseAttentionPassBase<RaiseAttention>> {
  using RaisingPass::RaisingPass;

  bool raise(func::FuncOp model) override {
    IndexAnalysis indices;
    std::optional<MaskAnalysis> analysis;
    auto masks = [&]() -> MaskAnalysis & {
      if (!analysis) {
        for (Operation &op : model.front())
          indices.visit(&op);
        analysis.emplace(&getContext(), indices);
      }
      return *analysis;
    };
    // Matches and the analyses know only the old values, so all replacements wait for the end.
    std::vector<std::pair<WrittenAttention, Operation *>> matches;
    for (SoftmaxOp softmax : model.getOps<SoftmaxOp>())
      if (std::optional<WrittenAttention> written = matchAttention(softmax, masks))
        if (Operation *place = findPlace(*written); place && (!train || written->gradients.empty()))
          matches.emplace_back(std::move(*written), place);
    Replacements replacements;
    for (const auto &[written, place] : matches)
      AttentionRaiser(written, masks(), place).run(replacements);
    for (auto [old, raised] : replacements)
      old.replaceAllUsesWith(raised);
    return analysis.has_value();
  }
};

} // namespace
} // namespace kerf
