// What the passes ask of dist.constraint.

#ifndef KERF_DIALECT_CONSTRAINTS_H
#define KERF_DIALECT_CONSTRAINTS_H

#include "kerf/Dialect/Dist.h"

namespace kerf {

inline bool isConstraint(Operation *op) { return isa<dist::ConstraintOp>(op); }

/// Whether `op` is a constraint that the model has, or the gradient of one.
inline bool isModelsConstraint(Operation *op) {
  auto constraint = dyn_cast<dist::ConstraintOp>(op);
  return constraint && !constraint.getImplicit();
}

/// Whether `op` is one of those between which `cp` moves an operand or the result of attention.
inline bool isContextConstraint(Operation *op) {
  auto constraint = dyn_cast_or_null<dist::ConstraintOp>(op);
  return constraint && constraint.getSeed() &&
         llvm::is_contained({SeedKind::Heads, SeedKind::Stripes}, constraint.getSeed()->getKind());
}

} // namespace kerf

#endif // KERF_DIALECT_CONSTRAINTS_H
