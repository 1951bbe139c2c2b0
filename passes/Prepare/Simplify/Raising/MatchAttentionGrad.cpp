// Finds the backward pass of attention that a model's own autodiff has written out.
//
// With weights p and their gradient g = einsum(result's gradient, value), the scores' gradient is
// p * (g - sum(p * g)). Each framework orders that differently, and JAX derives it from
// exponentials e and their sum z. So the ops are expanded to a polynomial, with e = p * z, and
// compared with it.

#include "Exponentials.h"
#include "WrittenAttention.h"

#include <map>

namespace kerf {

using enum Function;

namespace {

/// The variables: p and g differ from key to key, while z and sum(p * g) belong to a row.
enum Variable : uint8_t { P, G, Z, SumPG };
using Powers = std::array<int, 4>;
using Polynomial = std::map<Powers, double>;

class Expander {
public:
  Expander(const WrittenAttention &attention, MaskAnalysis &masks)
      : attention(attention), masks(masks) {}

  std::optional<Polynomial> expand(const Labelled &x) {
    const Labelled own = x.source();
    if (++steps > maxSteps)
      return std::nullopt;
    if (std::optional<double> number = own.number())
      return Polynomial{{Powers{}, *number}};
    if (attention.isWeights(own, masks))
      return Polynomial{{Powers{1, 0, 0, 0}, 1}};
    if (own.value.getDefiningOp<EinsumOp>() && isTheOnly(weightsGradient, own))
      return Polynomial{{Powers{0, 1, 0, 0}, 1}};
    if (isNumerators(own) && isTheOnly(numerators, own))
      return Polynomial{{Powers{1, 0, 1, 0}, 1}};
    if (std::optional<Reduced> sum = Reduced::match(own, Reduction::Sum))
      return expandSum(*sum);
    auto op = own.value.getDefiningOp<ElementwiseOp>();
    if (!op || !llvm::is_contained({Neg, Add, Sub, Mul, Div, Pow}, op.getFunction()))
      return std::nullopt;
    const std::optional<Polynomial> first = expand({op.getOperand(0), own.letters});
    if (first && op.getFunction() == Neg)
      return apply(Sub, {}, *first);
    const auto second = first ? expand({op.getOperand(1), own.letters}) : std::nullopt;
    return second ? apply(op.getFunction(), *first, *second) : std::nullopt;
  }

  Labelled weightsGradient;

private:
  static constexpr unsigned maxSteps = 128, maxTerms = 16, maxPower = 8;

  static bool isTheOnly(Labelled &known, const Labelled &x) {
    if (!known)
      known = x;
    return known == x;
  }

  bool isNumerators(const Labelled &x) const {
    const auto exponent = x.operandsOf(Exp);
    const Labelled scores{attention.softmax.value.getDefiningOp()->getOperand(0),
                          attention.softmax.letters};
    return !exponent.empty() && withoutMaximum(exponent[0], attention.keyLetters).isSame(scores);
  }

  /// `x` to a whole power, if it has one term.
  static std::optional<Polynomial> power(const Polynomial &x, double exponent) {
    if (x.size() != 1 || exponent != std::trunc(exponent) || std::abs(exponent) > maxPower)
      return std::nullopt;
    Powers powers = x.begin()->first;
    for (int &each : powers)
      each *= int(exponent);
    return Polynomial{{powers, std::pow(x.begin()->second, exponent)}};
  }

  static std::optional<Polynomial> apply(Function function, const Polynomial &x,
                                         const Polynomial &y) {
    Polynomial result;
    if (function == Pow) {
      const auto raised =
          y.size() == 1 && y.contains(Powers{}) ? power(x, y.at(Powers{})) : std::nullopt;
      return raised ? apply(Add, *raised, {}) : std::nullopt;
    }
    if (function == Div) {
      const std::optional<Polynomial> inverse = power(y, -1);
      return inverse ? apply(Mul, x, *inverse) : std::nullopt;
    }
    if (function == Mul) {
      for (const auto &[left, a] : x)
        for (const auto &[right, b] : y) {
          Powers powers;
          std::ranges::transform(left, right, powers.begin(), std::plus());
          result[powers] += a * b;
        }
    } else {
      result = x;
      for (const auto &[powers, coefficient] : y)
        result[powers] += function == Add ? coefficient : -coefficient;
    }
    const bool isSmall = result.size() <= maxTerms && llvm::all_of(result, [](const auto &term) {
                           return llvm::all_of(term.first, [](int each) {
                             return unsigned(std::abs(each)) <= maxPower;
                           });
                         });
    return isSmall ? std::optional(result) : std::nullopt;
  }

  /// Over a row, p sums to 1.
  std::optional<Polynomial> expandSum(Reduced sum) {
    if (sum.letters.size() != attention.keyLetters.size())
      return std::nullopt;
    for (char &letter : sum.input.letters)
      if (const size_t at = sum.letters.find(letter); at != std::string::npos)
        letter = attention.keyLetters[at];
    const bool isOfScores = sortedLetters(sum.input.letters) == attention.softmax.letters;
    const std::optional<Polynomial> terms = isOfScores ? expand(sum.input) : std::nullopt;
    if (!terms)
      return std::nullopt;
    Polynomial result;
    for (const auto &[powers, coefficient] : *terms) {
      if (powers[P] != 1 || (powers[G] != 0 && powers[G] != 1))
        return std::nullopt;
      result[{0, 0, powers[Z], powers[SumPG] + powers[G]}] += coefficient;
    }
    return result;
  }

  const WrittenAttention &attention;
  MaskAnalysis &masks;
  Labelled numerators;
  unsigned steps = 0;
};

} // namespace

/// If `found` is `known` but for the letters that the scores lack, gives those to `other` too.
static bool unify(const WrittenAttention &attention, const Labelled &found, const Labelled &known,
                  Labelled &other) {
  if (found.value != known.value)
    return false;
  for (auto [own, wanted] : llvm::zip_equal(found.letters, known.letters))
    if (own != wanted && (attention.softmax.has(own) || attention.softmax.has(wanted)))
      return false;
  if (!found.hasAll(lettersExcept(other.letters, attention.softmax.letters)))
    return false;
  for (char &letter : other.letters)
    if (found.has(letter))
      letter = known.letters[found.letters.find(letter)];
  return true;
}

/// Takes the result's gradient, and the value if it is not known yet, from the weights' gradient.
static bool matchWeightsGradient(WrittenAttention &attention, const Labelled &product) {
  if (product.letters.size() != attention.softmax.letters.size())
    return false;
  const auto tensors = labelEinsum(product.value.getDefiningOp<EinsumOp>(), 2, product.letters,
                                   attention.takenLetters());
  const unsigned side = tensors[0].hasAny(attention.keyLetters) ? 0 : 1;
  const Labelled value = tensors[side].throughWidening();
  Labelled incoming = tensors[1 - side];
  if (!attention.value)
    attention.value = value;
  if (incoming.hasAny(attention.keyLetters) || attention.softmax.hasAll(value.letters) ||
      !unify(attention, value, attention.value, incoming))
    return false;
  incoming = incoming.throughWidening();
  if (!attention.resultGradient)
    attention.resultGradient = incoming;
  return attention.resultGradient == incoming;
}

/// The factor by which `x` is the gradient of the softmax's input, with zeros where it was filled.
static std::optional<double> matchScoresGradient(WrittenAttention &attention, Labelled x,
                                                 MaskAnalysis &masks) {
  double factor = 1;
  // A finite fill can have weight, and then only the backward pass's own zeros stop its gradient.
  auto unstopped = llvm::filter_to_vector(attention.steps, [](const ScoreStep &step) {
    return !step.bias && std::isfinite(step.number);
  });
  for (size_t count = 0; count < 2 * attention.steps.size() + 4; ++count) {
    if (const auto scaled = x.scaled()) {
      x = scaled->first;
      factor *= scaled->second;
      continue;
    }
    const auto fill = matchFill(x, masks);
    if (!fill)
      break;
    auto isUndone = [&](const ScoreStep &step) {
      return !step.bias && step.keeps.isSame(fill->first.keeps);
    };
    if (fill->first.number != 0 || llvm::none_of(attention.steps, isUndone))
      return std::nullopt;
    llvm::erase_if(unstopped, isUndone);
    x = fill->second;
  }
  Expander expander(attention, masks);
  std::optional<Polynomial> found = unstopped.empty() ? expander.expand(x) : std::nullopt;
  if (!found)
    return std::nullopt;
  const double own = (*found)[{1, 1, 0, 0}];
  if (*found != Polynomial{{{1, 1, 0, 0}, own}, {{1, 0, 0, 1}, -own}} || !std::isnormal(own) ||
      !matchWeightsGradient(attention, expander.weightsGradient))
    return std::nullopt;
  return factor * own;
}

/// Matches the reader as the product of `scores` and `known` that is the gradient `of` an operand.
static std::optional<WrittenGradient> matchProduct(const WrittenAttention &attention, Reader reader,
                                                   const Labelled &scores, const Labelled &known,
                                                   WrittenGradient::Of of) {
  auto tensors = labelEinsum(reader.product, reader.side, scores.letters, attention.takenLetters());
  const auto [other, factor] = withoutScale(tensors[1 - reader.side]);
  const auto [wanted, ownFactor] = withoutScale(known);
  if (!unify(attention, other, wanted, tensors[2]))
    return std::nullopt;
  const Labelled &result = tensors[2];
  const Labelled *primals[] = {&attention.query, &attention.key, &attention.value};
  const bool keepsKeys = of != WrittenGradient::Query;
  if (!result.hasAll(primals[of]->letters) ||
      (keepsKeys ? !result.hasAll(attention.keyLetters) : result.hasAny(attention.keyLetters)))
    return std::nullopt;
  return WrittenGradient{of, result, factor / ownFactor};
}

bool matchGradients(WrittenAttention &attention, ArrayRef<Reader> readers, MaskAnalysis &masks) {
  SmallVector<std::pair<Reader, Labelled>> readersOfWeights;
  for (Reader reader : readers) {
    const Labelled scores = labelAsScores(attention, reader);
    if (scores && attention.isWeights(scores, masks)) {
      readersOfWeights.emplace_back(reader, scores);
      continue;
    }
    const auto factor = scores ? matchScoresGradient(attention, scores, masks) : std::nullopt;
    if (!factor)
      return false;
    auto gradient = matchProduct(attention, reader, scores, attention.key, WrittenGradient::Query);
    if (!gradient)
      gradient = matchProduct(attention, reader, scores, attention.query, WrittenGradient::Key);
    if (!gradient)
      return false;
    gradient->factor *= *factor / attention.scale;
    attention.gradients.push_back(*gradient);
  }
  if (!attention.resultGradient)
    return false;
  for (const auto &[reader, weights] : readersOfWeights) {
    const auto gradient =
        matchProduct(attention, reader, weights, attention.resultGradient, WrittenGradient::Value);
    if (!gradient)
      return false;
    attention.gradients.push_back(*gradient);
  }
  return true;
}

} // namespace kerf
