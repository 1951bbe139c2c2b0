#include "kerf/Support/Flags.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf {

static Error unknownFlag(const std::string &flag, const CommandSyntax &syntax) {
  if (auto refused = syntax.refused.find(flag); refused != syntax.refused.end())
    return refused->second;
  std::vector<std::string> flags;
  flags.reserve(syntax.options.size());
  for (const Option &option : syntax.options)
    flags.emplace_back(option.flag);
  return {syntax.name + " has no option " + quote(flag), suggestName(flag, flags, "options")};
}

Result<Flags> Flags::parse(std::span<const std::string> words, const CommandSyntax &syntax) {
  Flags flags;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string &word = words[at];
    if (!word.starts_with('-')) {
      if (syntax.operand.empty())
        return Error{"unexpected argument " + quote(word), syntax.usage};
      if (!flags.givenOperand.empty())
        return Error{"unexpected argument " + quote(word) + " after the " + syntax.operand + " " +
                         quote(flags.givenOperand),
                     syntax.usage};
      flags.givenOperand = word;
      continue;
    }
    const size_t equals = word.find('=');
    const bool hasValue = equals != std::string::npos;
    const std::string flag = word.substr(0, equals), subject = "option " + quote(flag);
    const Option *option = findFlag(syntax.options, flag);
    if (!option)
      return unknownFlag(flag, syntax);
    if (flags.has(flag) && !option->has(Option::Repeats))
      return Error{subject + " is given twice", "give it once"};
    if (option->isSwitch() && hasValue)
      return Error{subject + " takes no value"};
    if (option->isSwitch()) {
      flags.given.emplace_back(*option, true);
      continue;
    }
    if (!hasValue && (at + 1 == words.size() || words[at + 1].starts_with("--")))
      return Error{subject + " needs a value", "write " + flag + " " + option->placeholder};
    flags.given.emplace_back(*option, hasValue ? word.substr(equals + 1) : words[++at]);
  }
  if (!syntax.operand.empty() && flags.givenOperand.empty())
    return Error{"no " + syntax.operand + " was given", syntax.usage};
  return flags;
}

bool Flags::has(std::string_view flag) const {
  return std::ranges::any_of(given, [&](const auto &entry) { return entry.first.is(flag); });
}

Status Flags::apply() const {
  for (const auto &[option, value] : given)
    KERF_TRY(option.field.set({value, "option " + quote(option.flag)}));
  return {};
}

bool asksForHelp(std::span<const std::string> words) {
  return std::ranges::any_of(
      words, [](const std::string &word) { return word == "--help" || word == "-h"; });
}

std::string wrapHelp(std::string_view text, size_t indent) {
  constexpr size_t width = 100;
  std::string lines;
  size_t column = indent;
  for (size_t first = 0; first < text.size();) {
    const std::string_view word = text.substr(first, text.find(' ', first) - first);
    first += word.size() + 1;
    if (column > indent && column + 1 + word.size() > width) {
      lines += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += word.size();
  }
  return lines + "\n";
}

std::string formatHelp(const OptionTable &options) {
  constexpr size_t indent = 24;
  std::string text;
  for (const Option &option : options) {
    std::string term = std::string("  ") + option.flag + " " + option.placeholder;
    if (term.size() < indent)
      term.resize(indent, ' ');
    else
      term += "\n" + std::string(indent, ' ');
    text += term + wrapHelp(option.help, indent);
  }
  return text;
}

} // namespace kerf
