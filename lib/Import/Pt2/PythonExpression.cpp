#include "PythonExpression.h"

#include "SizeExpression.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace kerf::pt2 {
namespace {

enum Precedence { Lowest, Or, And, Not, Comparison, Sum, Product, Sign, Power };

struct Infix {
  StringLiteral token;
  Precedence precedence;
  StringLiteral function;
  bool negatesRight = false;
};

/// A token comes before those that it starts with.
constexpr Infix infixes[] = {{"or ", Or, "Or"},
                             {"and ", And, "And"},
                             {"==", Comparison, "Equality"},
                             {"!=", Comparison, "Unequality"},
                             {"<=", Comparison, "LessThan"},
                             {">=", Comparison, "GreaterThan"},
                             {"<", Comparison, "StrictLessThan"},
                             {">", Comparison, "StrictGreaterThan"},
                             {"+", Sum, "Add"},
                             {"-", Sum, "Add", true},
                             {"**", Power, "Pow"},
                             {"*", Product, "Mul"},
                             {"//", Product, "FloorDiv"},
                             {"/", Product, "FloatTrueDiv"},
                             {"%", Product, "PythonMod"}};

StringRef sympyNameOf(StringRef function) {
  return llvm::StringSwitch<StringRef>(function)
      .Case("abs", "Abs")
      .Case("max", "Max")
      .Case("min", "Min")
      .Case("round", "RoundToInt")
      .Case("math.floor", "FloorToInt")
      .Case("math.ceil", "CeilToInt")
      .Cases({"math.trunc", "int"}, "TruncToInt")
      .Cases({"torch.sym_float", "float"}, "ToFloat")
      .Cases({"torch._sym_sqrt", "math.sqrt"}, "OpaqueUnaryFn_sqrt")
      .Default("");
}

class Parser {
public:
  Parser(StringRef text, PropertyValues properties) : rest(text), properties(properties) {}

  Result<bool> parseAll() {
    KERF_LET(value, parseAbove(Lowest, 0));
    if (!rest.trim().empty())
      return malformedAt(rest);
    return value != 0;
  }

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  StringRef take(function_ref<bool(char)> belongs) {
    StringRef word = rest.take_while(belongs);
    rest = rest.drop_front(word.size());
    return word;
  }

  static bool isInName(char c) { return llvm::isAlnum(c) || c == '_'; }

  /// An expression of the operators that bind more tightly than `floor`.
  Result<Real> parseAbove(Precedence floor, int64_t depth) {
    if (depth > limits::nesting)
      return nestedTooDeeply();
    KERF_LET(value, parseOperand(depth));
    for (bool compared = false;;) {
      rest = rest.ltrim();
      const Infix *infix =
          llvm::find_if(infixes, [&](const Infix &known) { return rest.starts_with(known.token); });
      if (infix == std::end(infixes) || infix->precedence <= floor)
        return value;
      // Python reads `a < b < c` as two comparisons, and PyTorch never writes it.
      if (infix->precedence == Comparison && std::exchange(compared, true))
        return malformedAt(rest);
      accept(infix->token);
      KERF_LET(right, parseAbove(infix->precedence == Power ? Sign : infix->precedence, depth + 1));
      value = findBinary(infix->function)(value, infix->negatesRight ? -right : right);
      if (!std::isfinite(value))
        return Error{"it has no finite value"};
    }
  }

  Result<Real> parseOperand(int64_t depth) {
    if (bool negates = accept("-"); negates || accept("not ")) {
      KERF_LET(value, parseAbove(negates ? Sign : Not, depth + 1));
      return negates ? -value : findUnary("Not")(value);
    }
    if (accept("(")) {
      KERF_LET(value, parseAbove(Lowest, depth + 1));
      return accept(")") ? Result<Real>(value) : malformedAt(rest);
    }
    if (rest.starts_with("L["))
      return parseProperty();

    // The sign of an exponent, as in 1e-05, is a part of the number.
    const bool isNumber = !rest.empty() && llvm::isDigit(rest.front());
    char previous = 0;
    StringRef word = take([&](char c) {
      bool isInExponent = std::exchange(previous, c) == 'e' && isNumber && (c == '-' || c == '+');
      return isInName(c) || c == '.' || isInExponent;
    });
    if (word.empty())
      return malformedAt(rest);
    return accept("(") ? parseCall(word, depth) : parseLiteral(word);
  }

  Result<Real> parseCall(StringRef name, int64_t depth) {
    Unary unary = findUnary(sympyNameOf(name));
    Binary binary = findBinary(sympyNameOf(name));
    if (!unary && !binary)
      return Error{"its function " + quote(name) + " is not supported"};
    KERF_LET(value, parseAbove(Lowest, depth + 1));
    while (binary && accept(",")) {
      KERF_LET(next, parseAbove(Lowest, depth + 1));
      value = binary(value, next);
    }
    if (!accept(")"))
      return malformedAt(rest);
    return unary ? unary(value) : value;
  }

  /// What stands between brackets, of which the first has been read.
  std::optional<StringRef> parseKey() {
    bool isText = rest.consume_front("'");
    StringRef key = take([&](char c) { return isText ? c != '\'' : llvm::isDigit(c); });
    return accept(isText ? "']" : "]") ? std::optional(key) : std::nullopt;
  }

  Result<Real> parseProperty() {
    const StringRef start = rest;
    rest = rest.drop_front();
    InputProperty property;
    while (property.method.empty()) {
      std::optional<StringRef> key;
      if (rest.consume_front("["))
        key = parseKey();
      else if (rest.consume_front("."))
        key = take(isInName);
      if (!key)
        return malformedAt(start);
      if (rest.consume_front("()"))
        property.method = *key;
      else
        property.path.push_back(*key);
    }
    if (rest.consume_front("[") && parseKey().value_or("").getAsInteger(10, property.dim))
      return malformedAt(start);
    if (std::optional<int64_t> value = properties(property))
      return *value;
    return Error{start.drop_back(rest.size()).str() + " is not a size of any input"};
  }

  StringRef rest;
  PropertyValues properties;
};

} // namespace

Result<bool> computeCondition(StringRef text, PropertyValues properties) {
  return Parser(text, properties).parseAll();
}

} // namespace kerf::pt2
