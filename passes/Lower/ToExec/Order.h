// The order of a function's ops, for a pass that moves many of them.

#ifndef KERF_PASSES_LOWER_TOEXEC_ORDER_H
#define KERF_PASSES_LOWER_TOEXEC_ORDER_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// MLIR numbers a whole block again when the gaps in its numbers run out, which would be quadratic.
/// These numbers hold for one sweep from front to back that erases nothing: an op that was moved or
/// made on the way counts as before all the ops that the sweep has yet to reach.
class Order {
public:
  explicit Order(func::FuncOp model);

  /// How many `dist.section`s come before `op`.
  unsigned sectionOf(Operation *op) const { return places.lookup(op).section; }
  /// How many matmuls do.
  unsigned matmulsBefore(Operation *op) const { return places.lookup(op).matmuls; }
  bool isBefore(Operation *a, Operation *b) const {
    return places.lookup(a).position < places.lookup(b).position;
  }
  /// Whether `op` overwrites an argument, whose other readers must therefore stay before it.
  bool isUpdate(Operation *op) const { return updates.contains(op); }

  /// Moves what computes `values` to before `anchor`, unless that would take a library call, an
  /// update or many ops along. Then nothing moves.
  bool hoist(ArrayRef<Value> values, Operation *anchor);

private:
  struct Place {
    unsigned position, section, matmuls;
  };
  DenseMap<Operation *, Place> places;
  DenseSet<Operation *> updates;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_ORDER_H
