// What this process has read, so that a command can refuse to write over it, and can tell if it
// shrinks.

#ifndef KERF_SUPPORT_READFILES_H
#define KERF_SUPPORT_READFILES_H

#include "kerf/Support/Result.h"

#include <string>

namespace kerf {

/// Whether a MappedFile has been opened on this file, under any of its names.
bool hasBeenRead(const std::string &path);

/// Reading a MappedFile past the end to which its file has shrunk raises SIGBUS. From now on that
/// prints an error that names the file, and exits with status 1. It is for a program's `main`.
void exitIfAMappedFileShrinks();

/// What a file loses of its last page reads as zeros, with no signal. So this follows the reading.
Status checkMappedFilesAreWhole();

} // namespace kerf

#endif // KERF_SUPPORT_READFILES_H
