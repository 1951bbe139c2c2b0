// The kinds of value that an option can have. Each is parsed here, once, wherever it was written.

#ifndef KERF_SUPPORT_OPTIONFIELD_H
#define KERF_SUPPORT_OPTIONFIELD_H

#include "kerf/Support/Choice.h"
#include "kerf/Support/Json.h"

#include <functional>
#include <map>

namespace kerf {

/// What was given for an option. Every option takes a string, as it would be typed after its flag.
/// A config may also give a number, a boolean, a list or an object.
struct OptionValue {
  OrderedJson json;
  std::string subject = {}; ///< "option '--mesh'", or "'mesh' in 'plan.json'".
  std::string folder = {};  ///< That a relative path starts from.

  /// Null if it is no string.
  const std::string *text() const { return json.get_ptr<const std::string *>(); }
  /// The error for a value that is not `what`.
  Error expected(const std::string &what) const;
  /// `error`, as one about this value.
  Error blame(Error error) const;

  Result<int64_t> toInteger(int64_t least, int64_t most) const;
  /// Its place among `names`.
  Result<size_t> toIndex(const std::vector<OrderedJson> &names) const;
};

/// Reads and writes one field of a struct of options.
struct OptionField {
  std::function<Status(const OptionValue &)> set;
  /// As a config would have it. `set` takes it back, unless it is a default that means "not set".
  std::function<OrderedJson()> get;
  /// All its values, if it is a switch or an enum.
  std::vector<OrderedJson> choices = {};
};

OptionField switchField(bool &field);
/// "on", "off", or `unset` for neither.
OptionField switchField(std::optional<bool> &field, const std::string &unset);

OptionField countField(int64_t &field, int64_t least, int64_t most);
OptionField countField(std::optional<int64_t> &field, int64_t least, int64_t most);

/// Finite numbers, with commas between them. `wanted` says in words what `accepts` does.
OptionField realField(std::vector<double *> fields, bool (*accepts)(double), const char *wanted);

/// Any string. `wanted` says what it names.
OptionField nameField(std::string &field, const char *wanted);
OptionField pathField(std::string &field);
/// A path if `isFile` says so, and otherwise a name that `check` accepts.
OptionField nameOrPathField(std::string &field, const char *wanted,
                            bool (*isFile)(const std::string &),
                            Status (*check)(const std::string &));
/// For whole names. With `clears`, an empty one undoes that of a config or a checkpoint.
OptionField patternField(std::string &field, bool clears);

/// Names with commas between them, or a list.
OptionField listField(std::vector<std::string> &field, const char *wanted);
/// KEY=VALUE, a list of those, or an object. Each adds to what the field has.
OptionField mapField(std::map<std::string, std::string> &field);

template <typename Field, typename Value>
OptionField choiceField(Field &field, const ChoiceNames<Value> &choices) {
  std::vector<OrderedJson> names;
  for (const auto &choice : choices)
    names.emplace_back(choice.second);
  auto set = [&field, choices, names](const OptionValue &value) -> Status {
    KERF_LET(index, value.toIndex(names));
    field = choices[index].first;
    return {};
  };
  auto get = [&field, choices]() -> OrderedJson {
    for (const auto &choice : choices)
      if (field == choice.first)
        return choice.second;
    return nullptr;
  };
  return {set, get, names};
}

template <NamedEnum Enum>
OptionField choiceField(Enum &field) {
  return choiceField(field, choicesOf(Enum()));
}

template <NamedEnum Enum>
OptionField choiceField(std::optional<Enum> &field) {
  return choiceField(field, choicesOf(Enum()));
}

/// The parts of `text` between its commas, without the spaces around them.
std::vector<std::string> splitAtCommas(std::string_view text);

} // namespace kerf

#endif // KERF_SUPPORT_OPTIONFIELD_H
