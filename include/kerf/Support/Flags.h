// The command line of `kerf` and of an emitted executable.

#ifndef KERF_SUPPORT_FLAGS_H
#define KERF_SUPPORT_FLAGS_H

#include "kerf/Support/Option.h"

#include <span>

namespace kerf {

/// What a command takes, and the words for its errors.
struct CommandSyntax {
  std::string name;  ///< The subject of a sentence, such as "'kerf plan'".
  std::string usage; ///< The remedy for a wrong operand.
  OptionTable options;
  std::string operand = {}; ///< What its one operand is, such as "model". Empty if it has none.
  /// Flags that it does not take, and has a better error for than a near miss.
  std::map<std::string, Error> refused = {};
};

/// A command line whose words fit the syntax, but whose values have not been looked at.
class Flags {
public:
  static Result<Flags> parse(std::span<const std::string> words, const CommandSyntax &syntax);

  const std::string &operand() const { return givenOperand; }
  bool has(std::string_view flag) const;
  /// Sets the options' fields, in the order of the command line.
  Status apply() const;

private:
  std::string givenOperand;
  std::vector<std::pair<Option, OrderedJson>> given;
};

/// Whether any word is --help or -h. That wins over whatever else is wrong.
bool asksForHelp(std::span<const std::string> words);

/// Breaks `text` into lines of the terminal's width, of which all but the first are indented.
std::string wrapHelp(std::string_view text, size_t indent);
/// An entry of --help for each option.
std::string formatHelp(const OptionTable &options);

} // namespace kerf

#endif // KERF_SUPPORT_FLAGS_H
