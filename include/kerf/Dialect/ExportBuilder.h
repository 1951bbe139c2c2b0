// What an op that no upstream op resembles is expressed with, for kerf-to-upstream.

#ifndef KERF_DIALECT_EXPORTBUILDER_H
#define KERF_DIALECT_EXPORTBUILDER_H

#include "kerf/Dialect/ScalarBuilder.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The kerf ops that it builds are exported in their turn.
class ExportBuilder : public TensorBuilder {
public:
  /// Gives the result's next element. `elements` has one of each operand, as it is stored, and then
  /// the result's so far, in its compute type. `indexOf` gives a factor's index as an i64.
  using LoopBody = function_ref<Value(ScalarBuilder &b, ValueRange elements,
                                      function_ref<Value(unsigned factor)> indexOf)>;

  using TensorBuilder::TensorBuilder;
  virtual ~ExportBuilder() = default;

  /// A `linalg.generic` with a loop for each factor of the rule of `op`. Its result starts as
  /// zeros.
  virtual Value loopNest(Operation *op, LoopBody body) = 0;

  /// A loop that lets each updates[b,i,:] in turn meet table[b,indices[b,i],:], if that exists.
  virtual Value scatterLoop(Combiner combiner, Value updates, Value indices, Value table) = 0;
};

} // namespace kerf

#endif // KERF_DIALECT_EXPORTBUILDER_H
