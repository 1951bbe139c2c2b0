// Both sides of a branch run, so the side that is not taken must do no harm.
//
// Its values are dropped by a select, and its gradients start as zeros. But zero times an infinite
// slope is NaN. So it reads each float from outside through `select(taken, x, 0)`, whose gradient
// drops that NaN. An index that is checked is replaced in the same way.
//
// A weight that a product reads stays as it is, to be split and not copied. The product's other
// operand and its result are guarded instead, which makes the weight's gradient zero times zero.

#ifndef KERF_PASSES_FOREIGN_FLOW_SPECULATION_H
#define KERF_PASSES_FOREIGN_FLOW_SPECULATION_H

#include "FlowBuilder.h"

namespace kerf::foreign {

class Speculation {
public:
  explicit Speculation(FlowBuilder &builder) : builder(builder) {}

  void addWeight(Value weight) { weights.insert(weight); }

  /// The ops that are built until `leave` count only where `condition` holds.
  void enter(Value condition);
  void leave() { sides.pop_back(); }
  bool isActive() const { return !sides.empty(); }

  /// Guards the operands that a copy of `op` is about to get. Says whether `guardResults` is due.
  bool guardOperands(Operation *op, MutableArrayRef<Value> operands);
  void guardResults(MutableArrayRef<Value> results);
  /// Takes note of the results of a copy of `op`.
  void note(Operation *op, ValueRange operands, ValueRange results);

private:
  struct Side {
    /// That this side and all those around it are taken.
    Value taken;
    Block *block = nullptr;
    /// The values whose gradients pass a guard before they leave the side.
    DenseSet<Value> own;
    DenseMap<Value, Value> guarded;
  };

  Value guard(Value value);

  FlowBuilder &builder;
  /// With the values that only rearrange or convert one.
  DenseSet<Value> weights;
  SmallVector<Side, 1> sides;
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_SPECULATION_H
