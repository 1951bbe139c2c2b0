// The options that a search chooses, as flags and as a config's keys.

#include "kerf/Plan/Search.h"

namespace kerf {

std::string formatFlags(CompileOptions options) {
  std::string flags;
  for (const Option &option : optionTable(options))
    if (option.has(Option::Searched) && !option.isDefault() &&
        (options.train || option.scope != Option::Training))
      flags += std::string(" ") + option.flag + (option.isSwitch() ? "" : " " + option.text());
  return flags.empty() ? "(no options)" : flags.substr(1);
}

void addSearchedOptions(CompileOptions options, OrderedJson &config) {
  for (const Option &option : optionTable(options)) {
    if (!option.has(Option::Searched))
      continue;
    // A plan always says what its mesh is, even if that is one rank.
    if (option.isDefault() && !option.is("--mesh"))
      config.erase(option.key());
    else
      config[option.key()] = option.field.get();
  }
}

} // namespace kerf
