#include "kerf/Runtime/Formula.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace kerf::rt {
namespace {

/// Each method reads one level of precedence. After a fault they all return at once.
class Evaluator {
public:
  Evaluator(std::string_view formula, const Variables &variables)
      : formula(formula), rest(formula), variables(variables) {}

  Result<double> run() {
    constexpr size_t mostCharacters = 256; // It bounds the recursion.
    const double value = formula.size() <= mostCharacters ? choice() : fail("is too long");
    if (!rest.empty())
      fail("cannot be read from " + quote(rest));
    if (!fault.empty())
      return Error{"the program asks for the setting " + quote(formula) + ", which " + fault,
                   "mend that formula in the optimizer that asks for it"};
    return value;
  }

private:
  double fail(const std::string &why) {
    fault = fault.empty() ? why : fault;
    rest = {};
    return NAN;
  }

  bool take(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    const bool isThere = rest.starts_with(token);
    rest.remove_prefix(isThere ? token.size() : 0);
    return isThere;
  }

  double choice() {
    const double given = sum();
    if (!take("or "))
      return given;
    const double usual = sum();
    return std::isnan(given) ? usual : given;
  }

  double sum() {
    for (double value = product();;)
      if (take("+"))
        value += product();
      else if (take("-"))
        value -= product();
      else
        return value;
  }

  double product() {
    for (double value = power();;)
      if (take("*"))
        value *= power();
      else if (take("/"))
        value /= power();
      else
        return value;
  }

  double power() {
    if (take("-"))
      return -power();
    const double base = atom();
    return take("^") ? std::pow(base, power()) : base;
  }

  double atom() {
    if (take("(")) {
      const double value = choice();
      return take(")") ? value : fail("lacks a ')'");
    }
    double number = 0;
    if (!rest.empty() && std::isdigit(static_cast<unsigned char>(rest.front()))) {
      rest = {std::from_chars(&rest.front(), &rest.back() + 1, number).ptr, &rest.back() + 1};
      return number;
    }
    const std::string_view name =
        rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789"));
    rest.remove_prefix(name.size());
    const std::optional<double> value = name.empty() ? std::nullopt : variables(name);
    return value          ? *value
           : name.empty() ? fail("lacks an operand")
                          : fail("has the unknown variable " + quote(name));
  }

  std::string_view formula, rest;
  const Variables &variables;
  std::string fault;
};

} // namespace

Result<double> evaluateFormula(std::string_view formula, const Variables &variables) {
  return Evaluator(formula, variables).run();
}

} // namespace kerf::rt
