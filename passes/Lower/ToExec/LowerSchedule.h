// Turns a schedule's table into each rank's runs, exchanges and waits.

#ifndef KERF_PASSES_LOWER_TOEXEC_LOWERSCHEDULE_H
#define KERF_PASSES_LOWER_TOEXEC_LOWERSCHEDULE_H

#include "ProgramBuilder.h"

namespace kerf {

/// Adds them after the tasks, and marks the buffers that each microbatch needs for itself.
///
/// The step is simulated, and both ends start a message at the moment when its task would end. All
/// ranks therefore meet their messages in one order, whatever the table and however wrong the
/// times, and no exchange can wait for one that waits for it.
LogicalResult lowerSchedule(MutableArrayRef<LoweredRank> ranks, const Schedule &schedule);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_LOWERSCHEDULE_H
