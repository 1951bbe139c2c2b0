// What kerf.remat, kerf.fence, dist.bucket and dist.constraint have in common.

#ifndef KERF_DIALECT_BARRIER_H
#define KERF_DIALECT_BARRIER_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/OpDefinition.h"

namespace kerf {

/// The trait of an op that returns its one operand, and only steers the compiler. It never runs:
/// kerf-bucket-collectives removes it, once CSE is over.
template <typename ConcreteOp>
struct Barrier : OpTrait::TraitBase<ConcreteOp, Barrier> {};

inline bool isBarrier(Operation *op) { return op->hasTrait<Barrier>(); }

} // namespace kerf

#endif // KERF_DIALECT_BARRIER_H
