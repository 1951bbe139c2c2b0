// How the backward pass comes by the values of the forward pass.

#ifndef KERF_PASSES_RESHARD_TRAIN_SAVEDVALUES_H
#define KERF_PASSES_RESHARD_TRAIN_SAVEDVALUES_H

#include "Shedding.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Passes/CompileOptions.h"

namespace kerf {

class SavedValues {
public:
  /// `model` is the forward pass. New ops go to `builder`.
  SavedValues(func::FuncOp model, const Blocks &blocks, OpBuilder &builder, Recompute recompute,
              ReshardAfterForward regather);

  /// Computes more again, until `share` of what `Recompute::Full` would not keep is not kept.
  void shed(func::FuncOp model, ArrayRef<BackwardRead> reads, double share);

  /// The backward pass has reached this block.
  void enter(int64_t block);
  /// `value`, or a copy of it that shares no work with the forward pass.
  Value get(Value value);
  /// The same, but nothing that the forward pass gathered or computed from it is shared either.
  Value getApart(Value value) { return operandOfCopy(value); }
  bool isFromWeights(Value value) const { return weightValues.contains(value); }

private:
  bool isRecomputed(Operation *op, Recompute recompute) const;
  bool isNormWithGain(Operation *op) const;
  bool isGatheredForLayer(Value value) const;
  bool isCopied(Value value) const;
  Value operandOfCopy(Value value);

  const Blocks &blocks;
  OpBuilder &builder;
  LayoutTable layouts;
  DenseSet<Value> weightValues, constants, normalized;
  /// The ops that are copied if their block's backward pass needs them.
  DenseSet<Operation *> copied;
  int64_t block = -1;
  IRMapping copies, barriers;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_TRAIN_SAVEDVALUES_H
