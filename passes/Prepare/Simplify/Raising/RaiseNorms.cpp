// Afterwards, a norm that the model spells out is one op, whose structure later passes can see.
//
//   x * rsqrt(mean(x * x) + eps)                                     =>   norm %x
//   (x - mean(x)) * (rsqrt(mean(x * x) - mean(x)^2 + eps) * gain)    =>   norm centered %x * gain
//
// The deviation and the root may stand anywhere in a product, and the other factors stay.

#include "Labelled.h"
#include "RaisingPass.h"

#include <cfloat>

namespace kerf {
#define GEN_PASS_DEF_RAISENORMSPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

/// A tensor and some of its letters, sorted.
struct Rows {
  Labelled x;
  std::string over;
};

/// `(variance + eps)^(-1/2)`, where the variance is the mean of `x * x` or of `(x - mean(x))^2`.
struct Root {
  Reduced mean;
  Labelled x;
  bool isCentered = false;
  double eps = 0;
  bool isShared = false; ///< Something else reads the variance too.
};

/// One operand of a product.
struct Term {
  Labelled value;
  bool divides = false;
};

} // namespace

static std::optional<Reduced> matchMean(const Labelled &mean) {
  const auto scaled = mean.scaled();
  std::optional<Reduced> sum =
      scaled ? Reduced::match(scaled->first, Reduction::Sum) : std::nullopt;
  if (!sum)
    return std::nullopt;
  double one = scaled->second;
  for (char letter : sum->letters)
    one *= double(sum->input.sizeOf(letter));
  // A reciprocal may have been rounded to f32.
  return std::abs(one - 1) <= FLT_EPSILON / 2 ? sum : std::nullopt;
}

static Labelled matchSquare(const Labelled &square) {
  if (const auto factors = square.operandsOf(Mul); !factors.empty())
    return factors[0].isSame(factors[1]) ? factors[0] : Labelled();
  const auto power = square.withNumber(Pow);
  return power && power->second == 2 ? power->first : Labelled();
}

/// Matches `x - mean(x)`.
static std::optional<Rows> matchDeviation(const Labelled &deviation) {
  const auto difference = deviation.operandsOf(Sub);
  const auto mean = difference.empty() ? std::nullopt : matchMean(difference[1]);
  const auto over = mean ? mean->lettersIn(difference[0]) : std::nullopt;
  return over ? std::optional(Rows{difference[0], *over}) : std::nullopt;
}

static std::optional<Root> matchVariance(Labelled variance) {
  // Only rounding can make a variance negative.
  if (const auto floored = variance.withNumber(Max); floored && floored->second == 0)
    variance = floored->first;
  const auto moments = variance.operandsOf(Sub);
  const std::optional<Reduced> mean = matchMean(moments.empty() ? variance : moments[0]);
  const Labelled x = mean ? matchSquare(mean->input) : Labelled();
  if (!x)
    return std::nullopt;
  if (!moments.empty()) {
    const Labelled squared = matchSquare(moments[1]);
    const auto first = squared ? matchMean(squared) : std::nullopt;
    if (!first || first->lettersIn(x) != mean->letters)
      return std::nullopt;
    return Root{*mean, x, /*isCentered=*/true};
  }
  if (const auto rows = matchDeviation(x); rows && rows->over == mean->letters &&
                                           x.source().letters.size() == mean->input.letters.size())
    return Root{*mean, rows->x, /*isCentered=*/true};
  return Root{*mean, x};
}

static std::optional<Root> matchRoot(const Term &term) {
  Labelled variance;
  if (const auto operands = term.value.operandsOf(term.divides ? Sqrt : Rsqrt); !operands.empty())
    variance = operands[0];
  else if (const auto power = term.value.withNumber(Pow);
           power && power->second == (term.divides ? 0.5 : -0.5))
    variance = power->first;
  else
    return std::nullopt;
  const auto shifted = variance.withNumber(Add);
  if (shifted)
    variance = shifted->first;
  std::optional<Root> root = matchVariance(variance);
  if (!root || (shifted && !(shifted->second >= 0 && std::isfinite(shifted->second))))
    return std::nullopt;
  root->eps = shifted ? shifted->second : 0;
  root->isShared = !variance.source().value.hasOneUse() || !term.value.source().value.hasOneUse();
  return root;
}

/// The rows that `root` normalizes, if `numerator` is they or their deviation, as it must be.
static std::optional<Rows> matchNumerator(const Root &root, const Labelled &numerator) {
  const auto rows = root.isCentered ? matchDeviation(numerator) : Rows{numerator, ""};
  const auto over = rows ? root.mean.lettersIn(rows->x, root.x) : std::nullopt;
  if (!over || (root.isCentered && *over != rows->over))
    return std::nullopt;
  return Rows{rows->x.throughViews(), *over};
}

/// Looks in the product `term` for a factor that is `wanted`, and appends the others to `rest`.
/// A partial product with other readers is taken apart only if `opensShared`.
static bool extractFactor(const Term &term, function_ref<bool(const Term &)> wanted,
                          SmallVectorImpl<Term> &rest, bool opensShared, unsigned depth = 3) {
  if (wanted(term))
    return true;
  const Labelled own = term.value.throughViews();
  const bool isQuotient = bool(definedBy(own.value, Div));
  if (depth == 0 || (!isQuotient && !definedBy(own.value, Mul)) ||
      (!opensShared && !own.value.hasOneUse()))
    return false;
  const auto operands = own.operandsOf(isQuotient ? Div : Mul);
  const Term sides[] = {{operands[0], term.divides}, {operands[1], term.divides != isQuotient}};
  for (unsigned side : {0, 1})
    if (extractFactor(sides[side], wanted, rest, opensShared, depth - 1)) {
      rest.push_back(sides[1 - side]);
      return true;
    }
  return false;
}

static bool raiseNorm(ElementwiseOp op) {
  const Labelled result = Labelled::of(op);
  std::optional<Root> root;
  SmallVector<Term> others, gains;
  auto isRoot = [&](const Term &term) { return (root = matchRoot(term)).has_value(); };
  if (!extractFactor({result}, isRoot, others, /*opensShared=*/true))
    return false;
  std::optional<Rows> rows;
  auto isNumerator = [&](const Term &term) {
    return !term.divides && (rows = matchNumerator(*root, term.value)).has_value();
  };
  for (const Term &other : others)
    if (rows || !extractFactor(other, isNumerator, gains, /*opensShared=*/false))
      gains.push_back(other);
  // Batch norm keeps its statistics, and ranks that split the batch would sum them twice.
  if (!rows || rows->over.empty() || (root->isShared && rows->x.dimsOf(rows->over)[0] == 0))
    return false;

  OpBuilder builder(op);
  LabelledBuilder b(builder, op.getLoc());
  const Type element = elementTypeOf(op);
  Labelled y = b.convert(rows->x, widerType(element, elementTypeOf(rows->x.value)));
  y.value = NormOp::create(builder, op.getLoc(), y.value.getType(), y.value, y.dimsOf(rows->over),
                           APFloat(root->eps), root->isCentered);
  y.value = b.standIn(y, result);
  for (const Term &gain : gains)
    y.value = b.apply(gain.divides ? Div : Mul, {y.value, b.standIn(gain.value, result)});
  op.replaceAllUsesWith(y.value);
  return true;
}

namespace {

struct RaiseNorms : RaisingPass<impl::RaiseNormsPassBase<RaiseNorms>> {
  bool raise(func::FuncOp model) override {
    bool changed = false, followsRoot = false;
    for (ElementwiseOp op : model.getOps<ElementwiseOp>()) {
      followsRoot |= llvm::is_contained({Sqrt, Rsqrt, Pow}, op.getFunction());
      if (followsRoot && (op.getFunction() == Mul || op.getFunction() == Div))
        changed |= raiseNorm(op);
    }
    return changed;
  }
};

} // namespace
} // namespace kerf
