// The instructions that the CPU runtime computes itself.

#ifndef KERF_LIB_RUNTIME_CPU_LIBRARYCALLS_H
#define KERF_LIB_RUNTIME_CPU_LIBRARYCALLS_H

#include "Workers.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// Each call specializes this in a file of Calls/. There is no general definition, so kerf does not
/// link while a call lacks one.
template <typename Call>
Status runCall(const Call &op, char *arena, Workers &workers);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_LIBRARYCALLS_H
