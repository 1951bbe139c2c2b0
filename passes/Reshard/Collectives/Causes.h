// The sentences that explain collectives.

#ifndef KERF_PASSES_RESHARD_COLLECTIVES_CAUSES_H
#define KERF_PASSES_RESHARD_COLLECTIVES_CAUSES_H

#include "Origins.h"

namespace kerf {

/// Why a collective is needed, and in which module.
struct Cause {
  Location location;
  std::string why;
  std::string advice; ///< What would make it needless. May be empty.

  std::string str() const { return advice.empty() ? why : why + "; " + advice; }
};

/// For the reduction that `op` leaves pending in `result`.
Cause causeOfPending(Operation *op, const Layout &result, const Origins &origins);

/// For bringing `value` from one layout to the one that `user` needs.
Cause causeOfMove(Value value, const Layout &from, const Layout &to, Operation *user,
                  const Origins &origins);

/// `pending`, and the constraint too if `user` is one that asks for more than the reduction.
Cause causeOfCompleting(Cause pending, const Layout &from, const Layout &to, Operation *user,
                        const Origins &origins);

/// For the rows that the windows of `op` read from other ranks, along `axes`.
Cause causeOfHalo(Operation *op, const Axes &axes, const Origins &origins);

Cause causeOfBucket(dist::BucketOp bucket, const std::string &storage);

/// For a change of layout that passes through the whole tensor, which neither side wants.
void warnOfWholeGather(Value value, const Layout &from, const Layout &to, const Cause &cause,
                       const LayoutTable &layouts);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_COLLECTIVES_CAUSES_H
