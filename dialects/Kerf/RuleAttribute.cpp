#include "RuleAttribute.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf {

using llvm::formatv;

constexpr std::pair<StringLiteral, FactorKind> letterKeys[] = {
    {"sum", FactorKind::Sum}, {"max", FactorKind::Max}, {"whole", FactorKind::Whole}};

static Status checkKeys(DictionaryAttr fields) {
  const std::vector<std::string> keys{"spec", "sum", "max", "whole", "linear", "weight"};
  for (NamedAttribute field : fields) {
    const std::string key = field.getName().str();
    if (!llvm::is_contained(keys, key))
      return Error{"it has no key " + quote(key), suggestName(key, keys, "keys")};
    if (!isa<StringAttr>(field.getValue()))
      return Error{quote(key) + " is not a string"};
  }
  return {};
}

static StringRef textOf(DictionaryAttr fields, StringRef key) {
  auto text = fields.getAs<StringAttr>(key);
  return text ? text.getValue() : "";
}

/// The value of the one of `choices` that `key` names, or `None` if the key is absent.
template <typename Enum>
static Result<Enum> choose(DictionaryAttr fields, StringRef key,
                           std::array<std::pair<StringRef, Enum>, 2> choices) {
  if (!fields.contains(key))
    return Enum::None;
  for (auto [word, value] : choices)
    if (word == textOf(fields, key))
      return value;
  return Error{formatv("{0} is {1}, and must be {2} or {3}", quote(key), quote(textOf(fields, key)),
                       quote(choices[0].first), quote(choices[1].first))};
}

/// The letters of each operand and then each result.
static Result<SmallVector<StringRef>> splitSpec(Operation *op, StringRef spec) {
  if (spec.count("->") != 1)
    return Error{"its 'spec' needs one '->'", R"(write it as an einsum's: spec = "nd,md->nm")"};
  auto [operands, results] = spec.split("->");
  SmallVector<StringRef> tensors;
  for (auto [text, count, what] : {std::tuple(operands, op->getNumOperands(), "operands"),
                                   std::tuple(results, op->getNumResults(), "results")}) {
    const size_t before = tensors.size();
    if (count > 0 || !text.empty())
      text.split(tensors, ',');
    if (tensors.size() - before != count)
      return Error{formatv("its 'spec' lists {0} {1}, but the op has {2}", tensors.size() - before,
                           what, count)};
  }
  return tensors;
}

Result<ShardingRule> readRuleAttribute(Operation *op, DictionaryAttr fields) {
  KERF_TRY(checkKeys(fields));
  KERF_LET(tensors, splitSpec(op, textOf(fields, "spec")));
  KERF_LET(linearity,
           choose<Linearity>(fields, "linear",
                             {{{"joint", Linearity::Joint}, {"separate", Linearity::Separate}}}));
  KERF_LET(weightUse,
           choose<WeightUse>(fields, "weight",
                             {{{"product", WeightUse::Product}, {"table", WeightUse::Table}}}));
  ShardingRule rule{
      .numOperands = op->getNumOperands(), .linearity = linearity, .weightUse = weightUse};

  std::string letters;
  for (auto [index, padded] : llvm::enumerate(tensors)) {
    const StringRef own = padded.trim();
    auto type = dyn_cast<RankedTensorType>(tensorOf(op, index).getType());
    if (!type || !llvm::all_of(own, llvm::isAlpha) || std::ssize(own) != type.getRank())
      return Error{formatv("{0} is not one letter for each dimension of {1}", quote(own),
                           tensorOf(op, index).getType())};
    rule.tensors.emplace_back();
    for (auto [letter, size] : llvm::zip_equal(own, type.getShape())) {
      if (!StringRef(letters).contains(letter)) {
        letters += letter;
        rule.addFactor({size});
      }
      const unsigned factor = letters.find(letter);
      if (rule.factors[factor].size != size)
        return Error{
            formatv("'{0}' has the sizes {1} and {2}", letter, rule.factors[factor].size, size),
            "give each size a letter of its own, and list both in 'whole'"};
      rule.tensors.back().push_back(factor);
    }
  }

  for (auto [key, kind] : letterKeys)
    for (char letter : textOf(fields, key)) {
      const size_t factor = letters.find(letter);
      if (factor == std::string::npos)
        return Error{formatv("{0} has '{1}', which the 'spec' lacks", quote(key), letter)};
      if (std::exchange(rule.factors[factor].kind, kind) != FactorKind::Parallel)
        return Error{formatv("'{0}' is listed twice in 'sum', 'max' and 'whole'", letter)};
    }
  // An einsum would sum, but for another op that guess would be a wrong answer.
  for (auto [letter, factor] : llvm::zip_equal(letters, rule.factors)) {
    auto hasLetter = [&](StringRef own) { return own.contains(letter); };
    if (factor.kind == FactorKind::Parallel &&
        !llvm::all_of(ArrayRef(tensors).drop_front(rule.numOperands), hasLetter))
      return Error{formatv("a result lacks '{0}'", letter),
                   "say what becomes of it: list it in 'sum', 'max' or 'whole'"};
  }
  return rule;
}

LogicalResult verifyRuleAttribute(Operation *op, DictionaryAttr fields) {
  const std::string subject = quote(attr::rule) + " of " + quote(op->getName().getStringRef());
  if (isa<ShardingOpInterface>(op))
    return emitError(op->getLoc(),
                     Error{subject + " would replace the op's own rule", "remove the attribute"});
  const Result<ShardingRule> rule = readRuleAttribute(op, fields);
  if (!rule.ok())
    return emitError(op->getLoc(), Error{subject + " is malformed: " + rule.error().message,
                                         rule.error().remedy});
  // Sizes that are still open are checked once they are bound.
  auto isOpen = [](const Factor &factor) { return ShapedType::isDynamic(factor.size); };
  return llvm::any_of(rule->factors, isOpen) ? success() : verifyShardingRule(op, *rule);
}

} // namespace kerf
