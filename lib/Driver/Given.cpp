#include "Given.h"

#include "kerf/Support/JsonWording.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace kerf::driver {

Error expected(const Given &given, const std::string &what) {
  return wrongValue(given.subject, what, given.value);
}

Result<int64_t> toInteger(const Given &given, int64_t least, int64_t most) {
  std::optional<int64_t> number;
  if (int64_t parsed = 0;
      given.isFlag && !StringRef(given.value.get<std::string>()).getAsInteger(10, parsed))
    number = parsed;
  else if (given.value.is_number_integer())
    number = integerOf(Json(given.value));
  else if (double real = given.value.is_number() ? given.value.get<double>() : NAN;
           real == std::floor(real) && std::abs(real) < 0x1p53)
    number = static_cast<int64_t>(real);
  if (!number || *number < least || *number > most)
    return expected(given,
                    "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  return *number;
}

Status setSwitch(bool &field, const Given &given) {
  if (!given.value.is_boolean())
    return expected(given, "true or false");
  field = given.value.get<bool>();
  return {};
}

Status setChoice(std::string &field, const Given &given, ArrayRef<std::string> choices) {
  if (!given.value.is_string() || !llvm::is_contained(choices, given.value.get<std::string>()))
    return expected(given, llvm::join(llvm::map_range(choices, quote), " or "));
  field = given.value.get<std::string>();
  return {};
}

Status setPath(std::string &field, const Given &given) {
  std::string path = given.value.is_string() ? given.value.get<std::string>() : "";
  if (path.empty() || StringRef(path).contains('\0'))
    return expected(given, "the path of a file");
  field =
      given.folder.empty() || llvm::sys::path::is_absolute(path) ? path : given.folder + "/" + path;
  return {};
}

/// NaN if `text` is no size.
static double parseBytes(StringRef text) {
  const size_t digits = text.rtrim("BbiIkKmMgGtTpP").size();
  StringRef unit = text.drop_front(digits);
  double number = 0;
  if (text.take_front(digits).trim().getAsDouble(number, /*AllowInexact=*/true))
    return NAN;
  if (unit.empty() || unit == "B")
    return number;
  // "80G" and "80Gb" could each mean several things.
  const size_t power = StringRef("kmgtp").find_insensitive(unit.front());
  const std::string rest = unit.drop_front().str();
  const bool isLower = llvm::isLower(unit.front());
  const bool isDecimal = rest == "B" || (isLower && rest == "b");
  const bool isBinary = rest == "iB" || (isLower && rest == "ib");
  return power == StringRef::npos || !(isDecimal || isBinary)
             ? NAN
             : number * std::pow(isDecimal ? 1000 : 1024, power + 1);
}

Status setBytes(std::optional<int64_t> &field, const Given &given) {
  const double bytes = given.value.is_number()   ? given.value.get<double>()
                       : given.value.is_string() ? parseBytes(given.value.get<std::string>())
                                                 : NAN;
  if (!(bytes >= 0 && bytes < 0x1p62))
    return expected(given, "a size such as 80GiB, 1.5GB or 4096");
  field = static_cast<int64_t>(bytes);
  return {};
}

} // namespace kerf::driver
