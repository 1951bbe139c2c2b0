// What each command does, once its options are known.

#ifndef KERF_DRIVER_COMMANDS_H
#define KERF_DRIVER_COMMANDS_H

#include "Options.h"

namespace kerf::driver {

Status importCommand(const Options &options);
Status planCommand(const Options &options);
Status layoutMapCommand(const Options &options);
Status compileCommand(const Options &options);
Status runCommand(const Options &options);
Status trainCommand(const Options &options);
Status generateCommand(const Options &options);
Status exportCommand(const Options &options);
Status checkCommand(const Options &options);
Status profileCommand(const Options &options);

/// Refuses a file or a folder that cannot be written, before any work is done for it.
Status checkOutputs(const Options &options, bool writesProject);

class Job;
/// Refuses to write a file over another that the command reads or writes.
Status checkNothingIsOverwritten(Job &job);

/// Searches, puts the winner into `options.compile`, and says which it is.
Status adoptBestPlan(Options &options);

} // namespace kerf::driver

#endif // KERF_DRIVER_COMMANDS_H
