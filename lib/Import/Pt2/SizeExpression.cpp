#include "SizeExpression.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

namespace kerf::pt2 {

static Real floorDivide(Real a, Real b) { return std::floor(a / b); }
static Real modulo(Real a, Real b) { return a - b * floorDivide(a, b); }
static Real trueDivide(Real a, Real b) { return static_cast<double>(a) / static_cast<double>(b); }
static Real power(Real a, Real b) { return std::pow(a, b); }

Unary findUnary(StringRef name) {
  static const llvm::StringMap<Unary> functions = {
      {"Integer", [](Real x) { return x; }},
      {"Float", [](Real x) { return x; }},
      {"Identity", [](Real x) { return x; }},
      {"ToFloat", [](Real x) { return x; }},
      {"Abs", [](Real x) { return std::abs(x); }},
      {"Not", [](Real x) -> Real { return x == 0; }},
      {"floor", [](Real x) { return std::floor(x); }},
      {"ceiling", [](Real x) { return std::ceil(x); }},
      {"FloorToInt", [](Real x) -> Real { return std::floor(static_cast<double>(x)); }},
      {"CeilToInt", [](Real x) -> Real { return std::ceil(static_cast<double>(x)); }},
      {"TruncToInt", [](Real x) -> Real { return std::trunc(static_cast<double>(x)); }},
      {"RoundToInt", [](Real x) -> Real { return std::nearbyint(static_cast<double>(x)); }},
      {"TruncToFloat", [](Real x) -> Real { return std::trunc(static_cast<double>(x)); }},
      {"OpaqueUnaryFn_sqrt", [](Real x) -> Real { return std::sqrt(static_cast<double>(x)); }},
  };
  return functions.lookup(name);
}

Binary findBinary(StringRef name) {
  static const llvm::StringMap<Binary> functions = {
      {"Add", [](Real a, Real b) { return a + b; }},
      {"Mul", [](Real a, Real b) { return a * b; }},
      {"Rational", [](Real a, Real b) { return a / b; }},
      {"Max", [](Real a, Real b) { return std::max(a, b); }},
      {"Min", [](Real a, Real b) { return std::min(a, b); }},
      {"FloorDiv", floorDivide},
      {"CleanDiv", floorDivide},
      {"CeilDiv", [](Real a, Real b) { return std::ceil(a / b); }},
      {"Mod", modulo},
      {"PythonMod", modulo},
      {"IntTrueDiv", trueDivide},
      {"FloatTrueDiv", trueDivide},
      {"Pow", power},
      {"PowByNatural", power},
      {"FloatPow", power},
      {"And", [](Real a, Real b) -> Real { return a != 0 && b != 0; }},
      {"Or", [](Real a, Real b) -> Real { return a != 0 || b != 0; }},
      {"Equality", [](Real a, Real b) -> Real { return a == b; }},
      {"Unequality", [](Real a, Real b) -> Real { return a != b; }},
      {"LessThan", [](Real a, Real b) -> Real { return a <= b; }},
      {"StrictLessThan", [](Real a, Real b) -> Real { return a < b; }},
      {"GreaterThan", [](Real a, Real b) -> Real { return a >= b; }},
      {"StrictGreaterThan", [](Real a, Real b) -> Real { return a > b; }},
  };
  return functions.lookup(name);
}

Result<Real> parseLiteral(StringRef word) {
  if (word.equals_insensitive("true") || word.equals_insensitive("false"))
    return word.equals_insensitive("true");
  if (int64_t integer = 0; !word.getAsInteger(10, integer))
    return integer;
  if (double real = 0; !word.getAsDouble(real))
    return real;
  return Error{quote(word) + " is not a number"};
}

Error malformedAt(StringRef rest) {
  return {rest.empty() ? "it ends early" : "it is malformed at " + quote(rest.take_front(20))};
}

Error nestedTooDeeply() {
  return {"it is nested more than " + std::to_string(limits::nesting) + " deep"};
}

namespace {

class Parser {
public:
  Parser(StringRef text, SymbolValues symbols) : rest(text), symbols(symbols) {}

  Result<Real> parseAll() {
    KERF_LET(value, parseValue(0));
    if (!rest.trim().empty())
      return malformedAt(rest);
    return value;
  }

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  StringRef takeWord() {
    accept("'");
    StringRef word =
        rest.take_while([](char c) { return llvm::isAlnum(c) || StringRef("_.+-").contains(c); });
    rest = rest.drop_front(word.size());
    accept("'");
    return word;
  }

  /// Skips SymPy's assumptions, such as `positive=True`, and the closing parenthesis.
  Status finishCall() {
    while (accept(","))
      if (takeWord().empty() || !accept("=") || takeWord().empty())
        return malformedAt(rest);
    return accept(")") ? Status() : malformedAt(rest);
  }

  Result<Real> parseValue(int64_t depth) {
    if (depth > limits::nesting)
      return nestedTooDeeply();
    StringRef word = takeWord();
    if (accept("("))
      return parseCall(word, depth);
    return word.empty() ? malformedAt(rest) : parseLiteral(word);
  }

  Result<Real> parseCall(StringRef name, int64_t depth) {
    if (name == "Symbol") {
      StringRef symbol = takeWord();
      KERF_TRY(finishCall());
      if (std::optional<int64_t> value = symbols(symbol))
        return *value;
      return Error{"its symbol " + quote(symbol) + " is not a size of any input"};
    }
    Unary unary = findUnary(name);
    Binary binary = findBinary(name);
    if (!unary && !binary)
      return Error{"its function " + quote(name) + " is not supported"};
    KERF_LET(value, parseValue(depth + 1));
    while (binary && accept(",")) {
      KERF_LET(next, parseValue(depth + 1));
      value = binary(value, next);
    }
    KERF_TRY(finishCall());
    if (unary)
      value = unary(value);
    if (!std::isfinite(value))
      return Error{"it has no finite value"};
    return value;
  }

  StringRef rest;
  SymbolValues symbols;
};

} // namespace

Result<nn::Number> computeSize(StringRef text, SymbolValues symbols) {
  Result<Real> value = Parser(text, symbols).parseAll();
  if (!value.ok())
    return Error{"cannot work out the size " + quote(text.take_front(200)) + ": " +
                 value.error().message};
  if (*value == std::trunc(*value) && std::abs(*value) < 0x1p63L)
    return nn::Number(static_cast<int64_t>(*value));
  return nn::Number(static_cast<double>(*value));
}

} // namespace kerf::pt2
