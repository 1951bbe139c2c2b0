// The commands, the options that each takes, and the help texts.

#ifndef KERF_DRIVER_COMMANDTABLE_H
#define KERF_DRIVER_COMMANDTABLE_H

#include "Commands.h"

namespace kerf::driver {

struct Command {
  StringRef name;
  StringRef usage;
  StringRef summary;
  StringRef details;
  SmallVector<StringRef> required, optional; ///< Flags among `commandOptions`.
  Status (*execute)(const Options &);

  bool takesModel() const { return execute != exportCommand; }
  bool canTrain() const {
    return execute == trainCommand || llvm::is_contained(optional, "--train");
  }

  /// Whether it takes `flag`, and that is one for profiles or statistics.
  bool watches(StringRef flag) const;
  SmallVector<const Option *> options() const;
};

Result<const Command *> findCommand(StringRef name);

std::string help();
std::string help(const Command &command);

} // namespace kerf::driver

#endif // KERF_DRIVER_COMMANDTABLE_H
