// Afterwards, a softmax that the model spells out is one op.
//
//   e / sum(e), where e = exp(x - max(x))   =>   softmax %x
//   exp(x - log(sum(exp(x))))               =>   softmax %x
//   einsum(e, v) / sum(e)                   =>   einsum(softmax %x, v)

#include "Exponentials.h"
#include "RaisingPass.h"

namespace kerf {
#define GEN_PASS_DEF_RAISESOFTMAXPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

/// Libraries detach the maximum, start it from a constant, and replace it where it is not finite.
static Labelled withoutGuards(Labelled maximum) {
  constexpr unsigned maxGuards = 6;
  for (unsigned guard = 0; guard < maxGuards; ++guard) {
    maximum = maximum.source();
    const auto choice = maximum.operandsOf(Select);
    if (auto detach = maximum.value.getDefiningOp<DetachOp>())
      maximum.value = detach.getInput();
    else if (auto floored = maximum.withNumber(Max))
      maximum = floored->first;
    else if (!choice.empty() && (choice[1].number() || choice[2].number()))
      maximum = choice[choice[1].number() ? 2 : 1];
    else
      break;
  }
  return maximum;
}

Labelled withoutMaximum(const Labelled &exponent, StringRef over) {
  const auto difference = exponent.operandsOf(Sub);
  if (difference.empty() || difference[1].source().hasAny(over))
    return exponent;
  std::optional<Reduced> maximum = Reduced::match(withoutGuards(difference[1]), Reduction::Max);
  if (!maximum)
    return exponent;
  Labelled input = maximum->input.source();
  if (auto detach = input.value.getDefiningOp<DetachOp>())
    input.value = detach.getInput();
  return maximum->lettersIn(difference[0], input) == over ? difference[0] : exponent;
}

namespace {

struct WrittenSoftmax {
  Labelled exponent;
  std::string over;

  Labelled build(LabelledBuilder &b, Type element) const {
    Labelled x = withoutMaximum(exponent, over).throughViews();
    if (!x.hasAll(over))
      x = exponent;
    const Value input = b.cast(x.value, widerType(element, elementTypeOf(x.value)));
    return b.convert(
        {SoftmaxOp::create(b.builder, b.location, input.getType(), input, x.dimsOf(over)),
         x.letters},
        element);
  }
};

} // namespace

/// Whether `select(condition, numerators, 0)` drops only numerators that are zero already.
static bool dropsOnlyHidden(const Labelled &condition, const Labelled &numerators, StringRef over) {
  const auto exponent = numerators.operandsOf(Exp);
  if (exponent.empty())
    return false;
  const auto hides = withoutMaximum(exponent[0], over).operandsOf(Select);
  return !hides.empty() && hides[0].isSame(condition) && hides[2].number() == -INFINITY;
}

static std::optional<WrittenSoftmax> matchQuotient(const Labelled &numerators,
                                                   const Labelled &denominator) {
  const auto exponent = numerators.operandsOf(Exp);
  const auto sum = exponent.empty() ? std::nullopt : Reduced::match(denominator, Reduction::Sum);
  if (!sum)
    return std::nullopt;
  Labelled terms = sum->input;
  if (const auto kept = terms.operandsOf(Select);
      !kept.empty() && kept[2].number() == 0 && dropsOnlyHidden(kept[0], kept[1], sum->letters))
    terms = kept[1];
  std::optional<std::string> over = sum->lettersIn(numerators, terms);
  return over ? std::optional(WrittenSoftmax{exponent[0], *over}) : std::nullopt;
}

/// The sum in `log(sum)`, if nothing else reads the logarithm. A loss does, and its gradient is
/// cheaper from the logarithm than from a second softmax.
static std::optional<Reduced> matchLogOfSum(const Labelled &logarithm) {
  auto argument = logarithm.operandsOf(Log);
  if (argument.empty() || !logarithm.source().value.hasOneUse())
    return std::nullopt;
  const auto magnitude = argument[0].operandsOf(Abs);
  return Reduced::match(magnitude.empty() ? argument[0] : magnitude[0], Reduction::Sum);
}

/// Matches the exponent `x - log(sum(exp(x)))`, or `x - (log(sum(exp(x - m))) + m)`.
static std::optional<WrittenSoftmax> matchLogSoftmax(const Labelled &exponent) {
  const auto difference = exponent.operandsOf(Sub);
  if (difference.empty() || !exponent.source().value.hasOneUse())
    return std::nullopt;
  const Labelled &x = difference[0];
  auto total = difference[1].operandsOf(Add);
  if (!total.empty() && total[0].operandsOf(Log).empty())
    std::swap(total[0], total[1]);
  const std::optional<Reduced> sum = matchLogOfSum(total.empty() ? difference[1] : total[0]);
  auto inner = sum ? sum->input.operandsOf(Exp) : SmallVector<Labelled, 3>();
  if (!inner.empty() && !total.empty()) {
    inner = inner[0].operandsOf(Sub);
    if (inner.empty() || !inner[1].isSame(total[1]) || inner[1].source().hasAny(sum->letters))
      return std::nullopt;
  }
  std::optional<std::string> over = inner.empty() ? std::nullopt : sum->lettersIn(x, inner[0]);
  return over ? std::optional(WrittenSoftmax{x, *over}) : std::nullopt;
}

/// Moves the division of `einsum(e, v) / sum(e)` ahead of the product, where attention has it.
static Labelled divideFirst(LabelledBuilder &b, const Labelled &mixed, const Labelled &denominator,
                            StringRef taken) {
  auto product = mixed.value.getDefiningOp<EinsumOp>();
  if (!product || !product->hasOneUse())
    return {};
  const auto tensors = labelEinsum(product, 2, mixed.letters, taken);
  for (unsigned side : {0, 1}) {
    const std::optional<WrittenSoftmax> softmax = matchQuotient(tensors[side], denominator);
    if (!softmax || mixed.hasAny(softmax->over))
      continue;
    const Value weights = b.spread(softmax->build(b, elementTypeOf(product)), tensors[side]);
    Operation *copy = b.builder.clone(*product);
    copy->setOperand(side, weights);
    return {copy->getResult(0), mixed.letters};
  }
  return {};
}

/// The numerator and the denominator of `x / y` or `x * (1 / y)`, or nothing.
static SmallVector<Labelled, 3> matchDivision(const Labelled &result) {
  const auto factors = result.operandsOf(Mul);
  for (auto [side, factor] : llvm::enumerate(factors))
    if (const auto inverse = factor.operandsOf(Div); !inverse.empty() && inverse[0].number() == 1)
      return {factors[1 - side], inverse[1]};
  return result.operandsOf(Div);
}

static bool raiseSoftmax(ElementwiseOp op) {
  const Labelled result = Labelled::of(op);
  OpBuilder builder(op);
  LabelledBuilder b(builder, op.getLoc());
  Labelled raised;
  if (op.getFunction() == Exp) {
    if (auto softmax = matchLogSoftmax({op.getOperand(0), result.letters}))
      raised = softmax->build(b, elementTypeOf(op));
  } else if (const auto division = matchDivision(result); !division.empty()) {
    const auto softmax = matchQuotient(division[0], division[1]);
    raised = softmax ? softmax->build(b, elementTypeOf(op))
                     : divideFirst(b, division[0].source(), division[1], result.letters);
  }
  if (raised)
    op.replaceAllUsesWith(b.standIn(raised, result));
  return bool(raised);
}

namespace {

struct RaiseSoftmax : RaisingPass<impl::RaiseSoftmaxPassBase<RaiseSoftmax>> {
  bool raise(func::FuncOp model) override {
    bool changed = false, followsExp = false;
    for (ElementwiseOp op : model.getOps<ElementwiseOp>()) {
      followsExp |= op.getFunction() == Exp;
      if (followsExp && llvm::is_contained({Exp, Mul, Div}, op.getFunction()))
        changed |= raiseSoftmax(op);
    }
    return changed;
  }
};

} // namespace
} // namespace kerf
