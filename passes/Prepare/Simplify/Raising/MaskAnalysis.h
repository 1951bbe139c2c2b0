// Finds the conditions in a mask, whatever numbers the model has encoded them in.
//
//   (1 - cast(a) * cast(b)) * -1e9    is    select(a and b, 0, -1e9)
//   cast(a or b) == 0                 has the terms  not a, not b

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_MASKANALYSIS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_MASKANALYSIS_H

#include "../IndexAnalysis.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// A tensor that is `select(condition, ifTrue, ifFalse)`. A constant has no condition.
struct TwoValued {
  Value condition;
  double ifTrue = 1, ifFalse = 0;
};

/// Whether a score that is set to `number`, or has it added, weighs nothing beside an ordinary one.
/// Scores that could outweigh such a number would have rounding errors of more than 1.
bool hides(double number, Type element);

/// Looks only at what it is asked about, and at each value once. The conditions are new ops, each
/// just after the op that it is derived from, and the caller erases those that stay unused.
class MaskAnalysis : OpBuilder::Listener {
public:
  /// `indices` has visited the whole model, and is told of the new ops.
  MaskAnalysis(MLIRContext *context, IndexAnalysis &indices)
      : indices(indices), builder(context, this) {}

  std::optional<TwoValued> twoValued(Value value, unsigned depth = 0);
  /// Booleans of the same shape that all hold just where `condition` is `wanted`.
  SmallVector<Value> terms(Value condition, bool wanted, unsigned depth = 0);
  /// Whether `bias` may hold a number that hides a key. Weights, positions and products do not.
  bool mayHide(Value bias, unsigned depth = 0);

  IndexAnalysis &indices;

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    indices.visit(op);
  }

  std::optional<TwoValued> inferElementwise(ElementwiseOp op, unsigned depth);
  std::optional<TwoValued> inferBand(arith::ConstantOp op);
  bool inferMayHide(Value bias, unsigned depth);
  TensorBuilder after(Value value);
  Value literal(Value condition, bool wanted);
  Value through(Operation *view, Value condition);

  OpBuilder builder;
  DenseMap<Value, std::optional<TwoValued>> twoValueds;
  DenseMap<Value, SmallVector<Value>> termsOf[2];
  DenseMap<Value, Value> negations;
  DenseMap<Value, bool> hiding;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_MASKANALYSIS_H
