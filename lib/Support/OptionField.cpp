#include "kerf/Support/OptionField.h"

#include "kerf/Support/JsonFormatting.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kerf {

template <typename Number>
static std::optional<Number> parseNumber(const std::string &text) {
  Number number = 0;
  const char *last = text.data() + text.size();
  auto [end, code] = std::from_chars(text.data(), last, number);
  return code == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

template <typename Field>
static std::function<OrderedJson()> getter(const Field &field) {
  return [&field] { return OrderedJson(field); };
}

/// The parts of a string between its commas, the elements of a list, or else the value alone.
static OrderedJson partsOf(const OptionValue &value) {
  if (value.text())
    return splitAtCommas(*value.text());
  return value.json.is_array() ? value.json : OrderedJson::array({value.json});
}

std::vector<std::string> splitAtCommas(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  std::vector<std::string> parts;
  for (size_t first = 0; first <= text.size();) {
    std::string part(text.substr(first, text.find(',', first) - first));
    first += part.size() + 1;
    part.erase(part.find_last_not_of(spaces) + 1);
    parts.push_back(part.erase(0, part.find_first_not_of(spaces)));
  }
  return parts;
}

Error OptionValue::expected(const std::string &what) const {
  return wrongValue(subject, what, json);
}

Error OptionValue::blame(Error error) const {
  error.message = subject + ": " + error.message;
  return error;
}

Result<int64_t> OptionValue::toInteger(int64_t least, int64_t most) const {
  std::optional<int64_t> number;
  if (text())
    number = parseNumber<int64_t>(*text());
  else if (json.is_number_integer())
    number = integerOf(Json(json));
  else if (double real = json.is_number() ? json.get<double>() : NAN;
           real == std::floor(real) && std::abs(real) < 0x1p53)
    number = static_cast<int64_t>(real);
  if (!number || *number < least || *number > most)
    return expected("a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  return *number;
}

Result<size_t> OptionValue::toIndex(const std::vector<OrderedJson> &names) const {
  if (auto found = std::ranges::find(names, json); found != names.end())
    return found - names.begin();
  std::string wanted;
  for (const OrderedJson &name : names)
    wanted += (wanted.empty() ? "" : " or ") + quote(name.get<std::string>());
  return expected(wanted);
}

OptionField switchField(bool &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    if (!value.json.is_boolean() && value.json != "true" && value.json != "false")
      return value.expected("true or false");
    field = value.json == true || value.json == "true";
    return {};
  };
  return {set, getter(field), {false, true}};
}

OptionField switchField(std::optional<bool> &field, const std::string &unset) {
  OptionField named = choiceField(
      field, ChoiceNames<std::optional<bool>>{{true, "on"}, {false, "off"}, {std::nullopt, unset}});
  named.set = [&field, byName = named.set](const OptionValue &value) -> Status {
    if (!value.json.is_boolean())
      return byName(value);
    field = value.json.get<bool>();
    return {};
  };
  return named;
}

template <typename Field>
static auto countSetter(Field &field, int64_t least, int64_t most) {
  return [&field, least, most](const OptionValue &value) -> Status {
    KERF_LET(number, value.toInteger(least, most));
    field = number;
    return {};
  };
}

OptionField countField(int64_t &field, int64_t least, int64_t most) {
  return {countSetter(field, least, most), getter(field)};
}

OptionField countField(std::optional<int64_t> &field, int64_t least, int64_t most) {
  return {countSetter(field, least, most),
          [&field] { return field ? OrderedJson(*field) : OrderedJson(); }};
}

OptionField realField(std::vector<double *> fields, bool (*accepts)(double), const char *wanted) {
  auto set = [=](const OptionValue &value) -> Status {
    const OrderedJson parts = partsOf(value);
    if (parts.size() != fields.size())
      return value.expected(wanted);
    for (size_t at = 0; at < fields.size(); ++at) {
      const OrderedJson &part = parts[at];
      double number = part.is_number() ? part.get<double>() : NAN;
      if (part.is_string())
        number = parseNumber<double>(part.get<std::string>()).value_or(NAN);
      if (!std::isfinite(number) || !accepts(number))
        return value.expected(wanted);
      *fields[at] = number;
    }
    return {};
  };
  // The shortest digits that read back as the same bits. Checkpoints hold and compare this text.
  auto get = [fields = std::move(fields)] {
    std::string text;
    for (const double *field : fields) {
      char digits[32];
      text += text.empty() ? "" : ",";
      text.append(digits, std::to_chars(digits, std::end(digits), *field).ptr);
    }
    return OrderedJson(text);
  };
  return {set, get};
}

OptionField nameField(std::string &field, const char *wanted) {
  auto set = [&field, wanted](const OptionValue &value) -> Status {
    if (!value.text())
      return value.expected(wanted);
    field = *value.text();
    return {};
  };
  return {set, getter(field)};
}

OptionField pathField(std::string &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    const std::string *path = value.text();
    if (!path || path->empty() || path->find('\0') != std::string::npos)
      return value.expected("a path");
    field = value.folder.empty() || path->starts_with('/') ? *path : value.folder + "/" + *path;
    return {};
  };
  return {set, getter(field)};
}

OptionField nameOrPathField(std::string &field, const char *wanted,
                            bool (*isFile)(const std::string &),
                            Status (*check)(const std::string &)) {
  auto set = [=, &field](const OptionValue &value) -> Status {
    if (!value.text())
      return value.expected(std::string(wanted) + ", or the path of a JSON file");
    if (isFile(*value.text()))
      return pathField(field).set(value);
    if (const Status known = check(*value.text()); !known.ok())
      return value.blame(known.error());
    field = *value.text();
    return {};
  };
  return {set, getter(field)};
}

OptionField patternField(std::string &field, bool clears) {
  auto set = [&field, clears](const OptionValue &value) -> Status {
    if (!value.text() || (value.text()->empty() && !clears))
      return value.expected("a pattern for whole names");
    field = *value.text();
    return {};
  };
  return {set, getter(field)};
}

OptionField listField(std::vector<std::string> &field, const char *wanted) {
  auto set = [&field, wanted](const OptionValue &value) -> Status {
    std::vector<std::string> names;
    for (const OrderedJson &part : partsOf(value)) {
      names.push_back(part.is_string() ? part.get<std::string>() : "");
      if (names.back().empty())
        return value.expected(wanted);
    }
    field = std::move(names);
    return {};
  };
  return {set, getter(field)};
}

OptionField mapField(std::map<std::string, std::string> &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    const Error wrong =
        value.expected(value.text() ? "KEY=VALUE" : R"(an object such as {"key": "value"})");
    for (const auto &[key, entry] : value.json.items()) {
      if (entry.is_structured() || entry.is_null())
        return wrong;
      const std::string text = entry.is_string() ? entry.get<std::string>() : entry.dump();
      const size_t equals = text.find('=');
      if (value.json.is_object())
        field[key] = text;
      else if (equals == 0 || equals == std::string::npos)
        return wrong;
      else
        field[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return {};
  };
  return {set, getter(field)};
}

} // namespace kerf
