// What an expert does between its layers, as the ops' attributes say it and as arithmetic.

#ifndef KERF_DIALECT_GATING_H
#define KERF_DIALECT_GATING_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The dialect lists the activations in the runtime's order.
template <typename Op>
rt::Gating gatingOf(Op op) {
  return {rt::Activation(op.getActivation()), op.getSlope().convertToDouble(),
          op.getLimit().convertToDouble(), op.getShift().convertToDouble()};
}

template <typename Properties>
void setGating(Builder &builder, Properties &properties, const rt::Gating &gating,
               bool transposed) {
  properties.activation = builder.getAttr<ActivationAttr>(Activation(gating.activation));
  properties.slope = builder.getF64FloatAttr(gating.slope);
  properties.limit = builder.getF64FloatAttr(gating.limit);
  properties.shift = builder.getF64FloatAttr(gating.shift);
  properties.transposed = transposed ? builder.getUnitAttr() : nullptr;
}

/// `up` is null for an expert that has no such layer.
Value applyGating(TensorBuilder &b, const rt::Gating &gating, Value gate, Value up);

} // namespace kerf

#endif // KERF_DIALECT_GATING_H
