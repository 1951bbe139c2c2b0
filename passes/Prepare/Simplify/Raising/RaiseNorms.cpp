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

struct WrittenNorm {
  Rows rows;
  Root root;
  Term rootTerm;
  SmallVector<Term> gains;
  Labelled bias;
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

/// The rows that `root` normalizes, if `numerator` is they or, as asked, their deviation.
static std::optional<Rows> matchNumerator(const Root &root, const Labelled &numerator,
                                          bool isDeviation) {
  const auto rows = isDeviation ? matchDeviation(numerator) : Rows{numerator, ""};
  const auto over = rows ? root.mean.lettersIn(rows->x, root.x) : std::nullopt;
  if (!over || (isDeviation && *over != rows->over))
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

/// Matches a product of a root, its numerator and gains. If it `takesMeanLater`, the numerator of
/// a centered norm is x itself.
static std::optional<WrittenNorm> matchProduct(const Labelled &product, bool takesMeanLater) {
  std::optional<Root> root;
  Term rootTerm;
  SmallVector<Term> others, gains;
  auto isRoot = [&](const Term &term) { return (root = matchRoot(rootTerm = term)).has_value(); };
  if (!extractFactor({product}, isRoot, others, /*opensShared=*/true) ||
      (takesMeanLater && !root->isCentered))
    return std::nullopt;
  std::optional<Rows> rows;
  auto isNumerator = [&](const Term &term) {
    return !term.divides &&
           (rows = matchNumerator(*root, term.value, root->isCentered && !takesMeanLater));
  };
  for (const Term &other : others)
    if (rows || !extractFactor(other, isNumerator, gains, /*opensShared=*/false))
      gains.push_back(other);
  // Batch norm keeps its statistics, and ranks that split the batch would sum them twice.
  if (!rows || rows->over.empty() || (root->isShared && rows->x.dimsOf(rows->over)[0] == 0))
    return std::nullopt;
  return WrittenNorm{*rows, *root, rootTerm, gains, {}};
}

/// Crosses each factor of `term` off the list, where a null value stands for the mean of the rows.
static bool crossOff(const Term &term, const Rows &rows, SmallVectorImpl<Term> &factors,
                     bool &isNegative, unsigned depth = 4) {
  const auto *listed = llvm::find_if(factors, [&](const Term &factor) {
    if (factor.divides != term.divides || factor.value)
      return factor.divides == term.divides && factor.value.isSame(term.value);
    const std::optional<Reduced> mean = matchMean(term.value);
    return mean && mean->lettersIn(rows.x) == rows.over;
  });
  if (listed != factors.end()) {
    factors.erase(listed);
    return true;
  }
  for (Function function : {Neg, Mul, Div})
    if (const auto operands = term.value.operandsOf(function); !operands.empty() && depth > 0) {
      isNegative ^= function == Neg;
      return llvm::all_of(llvm::seq(operands.size()), [&](size_t side) {
        const bool divides = term.divides != (function == Div && side == 1);
        return crossOff({operands[side], divides}, rows, factors, isNegative, depth - 1);
      });
    }
  return false;
}

/// Matches `x * w + (bias - mean(x) * w)`, where w is the root times the gains, as Keras has it.
static std::optional<WrittenNorm> matchScaleAndShift(const Labelled &scaled, const Labelled &shift,
                                                     bool subtracts) {
  std::optional<WrittenNorm> norm = matchProduct(scaled, /*takesMeanLater=*/true);
  auto takesMean = [&](const Labelled &term, bool isNegative) {
    SmallVector<Term> factors = norm->gains;
    factors.append({norm->rootTerm, Term()});
    return crossOff({term}, norm->rows, factors, isNegative) && factors.empty() && isNegative;
  };
  if (!norm || takesMean(shift, subtracts))
    return norm;
  for (Function function : {Add, Sub})
    for (const auto summands = shift.operandsOf(function); auto side : llvm::seq(summands.size()))
      if (!subtracts && (function == Add || side == 1) &&
          takesMean(summands[side], function == Sub)) {
        norm->bias = summands[1 - side];
        return norm;
      }
  return std::nullopt;
}

static std::optional<WrittenNorm> matchNorm(ElementwiseOp op, const Labelled &result) {
  const Function function = op.getFunction();
  if (function == Mul || function == Div)
    return matchProduct(result, /*takesMeanLater=*/false);
  const auto sides = result.operandsOf(function);
  std::optional<WrittenNorm> norm = matchScaleAndShift(sides[0], sides[1], function == Sub);
  return norm || function == Sub ? norm : matchScaleAndShift(sides[1], sides[0], false);
}

static bool raiseNorm(ElementwiseOp op) {
  const Labelled result = Labelled::of(op);
  const std::optional<WrittenNorm> norm = matchNorm(op, result);
  if (!norm)
    return false;
  OpBuilder builder(op);
  LabelledBuilder b(builder, op.getLoc());
  const auto &[x, over] = norm->rows;
  Labelled y = b.convert(x, widerType(elementTypeOf(op), elementTypeOf(x.value)));
  y.value = NormOp::create(builder, op.getLoc(), y.value.getType(), y.value, y.dimsOf(over),
                           APFloat(norm->root.eps), norm->root.isCentered);
  Value raised = b.standIn(y, result);
  for (const Term &gain : norm->gains)
    raised = b.apply(gain.divides ? Div : Mul, {raised, b.standIn(gain.value, result)});
  if (norm->bias)
    raised = b.apply(Add, {raised, b.standIn(norm->bias, result)});
  op.replaceAllUsesWith(raised);
  return true;
}

namespace {

struct RaiseNorms : RaisingPass<impl::RaiseNormsPassBase<RaiseNorms>> {
  bool raise(func::FuncOp model) override {
    bool changed = false, followsRoot = false;
    for (ElementwiseOp op : model.getOps<ElementwiseOp>()) {
      followsRoot |= llvm::is_contained({Sqrt, Rsqrt, Pow}, op.getFunction());
      if (followsRoot && llvm::is_contained({Add, Sub, Mul, Div}, op.getFunction()))
        changed |= raiseNorm(op);
    }
    return changed;
  }
};

} // namespace
} // namespace kerf
