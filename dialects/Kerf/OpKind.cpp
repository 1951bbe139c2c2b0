#include "kerf/Dialect/OpKind.h"

#include "kerf/Dialect/Kerf.h"

namespace kerf {

OpKind kindOf(Operation *op) {
  auto costed = dyn_cast_if_present<CostOpInterface>(op);
  return costed ? costed.getKind() : OpKind::Opaque;
}

bool fusesAway(Operation *op) { return kindOf(op) == OpKind::Elementwise || isView(op); }

bool fusesInto(Operation *op, Operation *reader) {
  using enum OpKind;
  return isKind(op, {Elementwise, Broadcast}) &&
         isKind(reader, {Elementwise, Broadcast, Reduction});
}

double flopsOf(Operation *op, LocalShapes localShapeOf) {
  auto costed = dyn_cast<CostOpInterface>(op);
  return costed ? costed.getFlops(localShapeOf) : flopsByRule(op, localShapeOf);
}

double flopsByRule(Operation *op, LocalShapes localShapeOf) {
  const std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule || rule->weightUse != WeightUse::Product)
    return 0;
  // Each factor counts as its most finely split tensor has it.
  auto sizes = llvm::map_to_vector(rule->factors, std::mem_fn(&Factor::size));
  for (auto [tensor, factors] : llvm::enumerate(rule->tensors))
    for (auto [factor, size] : llvm::zip_equal(factors, localShapeOf(tensorOf(op, tensor))))
      sizes[factor] = std::min(sizes[factor], size);
  return llvm::product_of(sizes, 2.0);
}

/// The scores, and their product with the values.
double attentionFlops(double queryElements, double resultElements, double keys) {
  return 2 * keys * (queryElements + resultElements);
}

/// The scores again, and two gradients for each of the forward pass's two matmuls.
double attentionGradFlops(double queryElements, double resultElements, double keys) {
  return attentionFlops(3 * queryElements, 2 * resultElements, keys);
}

} // namespace kerf
