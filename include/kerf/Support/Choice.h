// Enums whose values users write by name. The names stand once, beside the enum:
//
//   enum class Colour { Red, Green };
//   inline ChoiceNames<Colour> choicesOf(Colour) {
//     return {{Colour::Red, "red"}, {Colour::Green, "green"}};
//   }

#ifndef KERF_SUPPORT_CHOICE_H
#define KERF_SUPPORT_CHOICE_H

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kerf {

template <typename Value>
using ChoiceNames = std::vector<std::pair<Value, std::string>>;

template <typename Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { choicesOf(value); };

/// Empty for a value that has no name.
template <NamedEnum Enum>
std::string choiceName(Enum value) {
  for (const auto &[choice, name] : choicesOf(value))
    if (choice == value)
      return name;
  return "";
}

template <NamedEnum Enum>
std::optional<Enum> findChoice(std::string_view wanted) {
  for (const auto &[choice, name] : choicesOf(Enum()))
    if (name == wanted)
      return choice;
  return std::nullopt;
}

} // namespace kerf

#endif // KERF_SUPPORT_CHOICE_H
