// How far a program is from its peak of memory, before its arena is planned.

#ifndef KERF_PASSES_LOWER_ARENA_HEADROOM_H
#define KERF_PASSES_LOWER_ARENA_HEADROOM_H

#include "kerf/Dialect/Exec.h"

namespace kerf {

/// Follows the lives of buffers as `kerf-plan-arena` will, but knows nothing of the gaps between
/// them, and counts one microbatch's buffers where a pipeline may hold several.
class Headroom {
public:
  explicit Headroom(exec::ProgramOp program);

  /// How many more bytes could be alive during `op` with next to no effect on the peak.
  int64_t at(Operation *op) const { return limit - liveness.lookup(op).alive; }
  /// The bytes whose lives begin with `op`.
  int64_t bornAt(Operation *op) const { return liveness.lookup(op).born; }

private:
  struct Liveness {
    int64_t born = 0, freed = 0, alive = 0;
  };
  DenseMap<Operation *, Liveness> liveness;
  int64_t limit = 0;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_ARENA_HEADROOM_H
