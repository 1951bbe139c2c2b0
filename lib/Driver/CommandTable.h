// The commands, the options that each takes, and the help texts.

#ifndef KERF_DRIVER_COMMANDTABLE_H
#define KERF_DRIVER_COMMANDTABLE_H

#include "Commands.h"
#include "kerf/Support/Flags.h"

namespace kerf::driver {

struct Command {
  StringRef name;
  StringRef usage;
  StringRef summary;
  StringRef details;
  SmallVector<StringRef> required, optional; ///< Flags that are no config keys.
  Status (*execute)(const Options &);

  bool takesModel() const { return execute != exportCommand; }
  bool canTrain() const {
    return execute == trainCommand || llvm::is_contained(optional, "--train");
  }

  /// Whether it takes the options for profiles and statistics.
  bool watches() const {
    return execute == runCommand || execute == trainCommand || execute == profileCommand ||
           execute == generateCommand;
  }
  bool takes(const Option &option) const;
  /// Its flags set the fields of `options`.
  CommandSyntax syntax(Options &options) const;
};

Result<const Command *> findCommand(StringRef name);

std::string help();
std::string help(const Command &command);

} // namespace kerf::driver

#endif // KERF_DRIVER_COMMANDTABLE_H
