// What the routed experts and their gradient have in common.

#ifndef KERF_DIALECTS_KERF_OPS_EXPERTS_H
#define KERF_DIALECTS_KERF_OPS_EXPERTS_H

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Gating.h"

namespace kerf {

/// Either op, by the names that both have.
struct Mixture {
  template <typename Op>
  explicit Mixture(Op op)
      : op(op), input(op.getInput()), chosen(op.getChosen()), shares(op.getShares()),
        layers(op.getLayers()), gating(gatingOf(op)), transposed(op.getTransposed()),
        total(op.getTotal()), link(op.getLinkAttr()) {}

  /// The factors of the rule begin with these, and those of the tokens follow.
  enum Factors : unsigned { Expert, Hidden, Width, Choice, FirstToken };

  LogicalResult verify() const;
  /// The rule's factors, and the tensors of the input, the choices and the shares.
  ShardingRule startRule(FactorKind tokens) const;
  SmallVector<unsigned> factorsOfLayer(unsigned layer) const;

  /// Corrects the op for a rank that has some of the experts, or a part of each. Returns what the
  /// down bias is multiplied by, which is 1 on one rank of those that share it. That may be null.
  Value localize(TensorBuilder &b, FactorOffsets offsetOf) const;

  /// The flops of one layer, if the routing is even.
  double layerFlops(LocalShapes localShapeOf) const;
  bool fitsLibrary() const;
  /// `outGrad` is null for the forward op.
  void emitCall(CallEmitter &call, Value outGrad, ValueRange results) const;

  size_t numMatrices() const { return layers.size() > 3 ? layers.size() / 2 : layers.size(); }
  bool hasBiases() const { return layers.size() > 3; }
  int64_t experts() const { return shapeOf(layers[0])[0]; }
  int64_t hidden() const { return shapeOf(layers[0])[transposed ? 2 : 1]; }

  Operation *op;
  Value input, chosen, shares;
  OperandRange layers;
  rt::Gating gating;
  bool transposed;
  int64_t total;
  Attribute link;
};

} // namespace kerf

#endif // KERF_DIALECTS_KERF_OPS_EXPERTS_H
