#include "ScoreMask.h"

#include "Documents.h"

namespace kerf {

using enum Function;

static void appendTerms(SmallVectorImpl<Labelled> &all, MaskAnalysis &analysis,
                        const Labelled &condition, bool wanted) {
  for (Value term : analysis.terms(condition.value, wanted))
    all.push_back(Labelled{term, condition.letters}.throughViews());
}

/// How much `bound` grows from one position to the next, if it does so evenly over these letters.
static std::optional<int64_t> stepAlong(const Labelled &term, const Strides &bound,
                                        StringRef letters) {
  if (!term.hasAny(letters))
    return 0;
  if (!term.hasAll(letters))
    return std::nullopt;
  const int64_t step = bound.steps[term.letters.find(letters.back())];
  int64_t expected = step;
  for (char letter : llvm::reverse(letters)) {
    if (bound.steps[term.letters.find(letter)] != expected)
      return std::nullopt;
    expected *= term.sizeOf(letter);
  }
  return step;
}

/// The window that `term` is the far edge of, or 0 if it says that the key is not after the query.
static std::optional<int64_t> matchEdge(const Labelled &term, const IndexAnalysis &indices,
                                        const Positions &positions) {
  const Conjunction known = indices.conjunction(term.value);
  if (!known.isComplete || known.bounds.size() != 1)
    return std::nullopt;
  const Strides &bound = known.bounds[0];
  for (int64_t dim : term.dimsOf(lettersExcept(term.letters, positions.queries + positions.keys)))
    if (bound.steps[dim] != 0)
      return std::nullopt;
  const std::optional<int64_t> query = stepAlong(term, bound, positions.queries);
  const std::optional<int64_t> key = stepAlong(term, bound, positions.keys);
  if (query == 1 && key == -1 && bound.offset == 0)
    return 0;
  if (query == -1 && key == 1 && bound.offset >= 0)
    return bound.offset + 1;
  return std::nullopt;
}

/// Returns whether any of the mask's `keeps` became an attribute.
static bool absorbEdges(ScoreMask &mask, const IndexAnalysis &indices, const Positions &positions) {
  auto edgeOf = [&](const Labelled &term) { return matchEdge(term, indices, positions); };
  mask.causal |= llvm::any_of(mask.keeps, [&](const Labelled &term) { return edgeOf(term) == 0; });
  const size_t before = mask.keeps.size();
  llvm::erase_if(mask.keeps, [&](const Labelled &term) {
    const std::optional<int64_t> window = mask.causal ? edgeOf(term) : std::nullopt;
    if (window > 0)
      mask.window = mask.window ? std::min(mask.window, *window) : *window;
    return window.has_value();
  });
  return mask.keeps.size() < before;
}

namespace {

/// Sorts the summands of biases.
struct Summands {
  MaskAnalysis &analysis;
  SmallVector<Labelled> hard;   ///< Conditions without which minus infinity is added.
  SmallVector<Labelled> soft;   ///< Conditions without which a huge finite number is.
  SmallVector<Labelled> rest;   ///< All other summands.
  SmallVector<Labelled> softly; ///< The summands that `soft` stands for.
  bool hasZero = false;

  void add(const Labelled &bias, unsigned depth = 3) {
    const Labelled own = bias.throughWidening();
    if (const std::optional<TwoValued> two = analysis.twoValued(own.value)) {
      const double other = two->ifTrue == 0 ? two->ifFalse : two->ifTrue;
      hasZero |= other == 0;
      if (other == 0)
        return;
      if ((two->ifTrue == 0 || two->ifFalse == 0) && hides(other, elementTypeOf(own.value))) {
        appendTerms(std::isinf(other) ? hard : soft, analysis, {two->condition, own.letters},
                    two->ifTrue == 0);
        if (!std::isinf(other))
          softly.push_back(bias);
        return;
      }
    }
    if (depth > 0 && definedBy(own.value, Add)) {
      for (const Labelled &summand : own.operandsOf(Add))
        add(summand, depth - 1);
      return;
    }
    if (depth > 0 && definedBy(own.value, Select))
      for (unsigned side : {1, 2})
        if (const auto choice = own.operandsOf(Select); choice[3 - side].number() == -INFINITY) {
          appendTerms(hard, analysis, choice[0], side == 1);
          return add(choice[side], depth - 1);
        }
    rest.push_back(bias);
  }
};

} // namespace

bool ScoreMask::simplify(MaskAnalysis &analysis, const Positions &positions) {
  Summands summands{analysis, {}, {}, {}, {}};
  for (const Labelled &bias : biases)
    summands.add(bias);
  ScoreMask simple{summands.rest, summands.hard, causal, window};
  bool saves = summands.hasZero || (!summands.hard.empty() && summands.rest.empty());
  for (const Labelled &condition : keeps) {
    saves |= analysis.terms(condition.value, true).empty();
    appendTerms(simple.keeps, analysis, condition, true);
  }

  // A finite number hides a key only from a query that sees another.
  ScoreMask simplest = simple;
  llvm::append_range(simplest.keeps, summands.soft);
  if (!summands.soft.empty() && absorbEdges(simplest, analysis.indices, positions) &&
      simplest.leavesAKey(positions) &&
      llvm::none_of(summands.rest, [&](const Labelled &x) { return analysis.mayHide(x.value); })) {
    *this = simplest;
    return true;
  }
  llvm::append_range(simple.biases, summands.softly);
  saves |= absorbEdges(simple, analysis.indices, positions);
  if (saves)
    *this = simple;
  else
    keeps.assign(simple.keeps.begin() + std::ssize(summands.hard), simple.keeps.end());
  return saves;
}

bool ScoreMask::leavesAKey(const Positions &positions) const {
  // A token is in its own document.
  return llvm::all_of(
             keeps, [&](const Labelled &term) { return bool(matchDocuments(term, positions)); }) &&
         (window == 0 || positions.numQueries < positions.numKeys + window);
}

Labelled ScoreMask::condition(LabelledBuilder &b) const {
  Labelled all;
  for (const Labelled &term : keeps)
    all = all ? b.combine(And, {all, term}) : term;
  return all;
}

Labelled ScoreMask::operand(LabelledBuilder &b) const {
  Labelled sum;
  for (const Labelled &bias : biases)
    sum = sum ? b.combine(Add, {sum, bias}) : bias;
  const Labelled seen = condition(b);
  return sum && seen ? b.keepWhere(seen, sum, -INFINITY) : sum ? sum : seen;
}

} // namespace kerf
