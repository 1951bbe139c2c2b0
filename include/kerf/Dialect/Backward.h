// What an op's gradient rule works with. For `y = exp(x)`:
//
//   Value ExpOp::gradient(Backward &b, unsigned operand) {
//     return b.apply(Function::Mul, {b.incoming, b.saved(getResult())});
//   }

#ifndef KERF_DIALECT_BACKWARD_H
#define KERF_DIALECT_BACKWARD_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// A builder that stands in the backward pass. One serves all the operands of one op.
class Backward : public TensorBuilder {
public:
  Backward(OpBuilder &builder, Location location, function_ref<Value(unsigned)> incomingOf,
           function_ref<Value(Value)> saved)
      : TensorBuilder(builder, location), incomingOf(incomingOf), incoming(incomingOf(0)),
        saved(saved) {}

  /// The gradient of one of the op's results, which is zeros if the loss does not depend on it. It
  /// is an error if a rule never asks for a result that has a gradient.
  function_ref<Value(unsigned result)> incomingOf;
  /// That of the first result.
  Value incoming;
  /// A value of the forward pass. A rule must reach every one through this, which decides whether
  /// it is kept, computed again or gathered again.
  function_ref<Value(Value)> saved;
  /// For a rule that builds several operands' gradients at once, to keep between calls.
  Operation *shared = nullptr;
};

} // namespace kerf

#endif // KERF_DIALECT_BACKWARD_H
