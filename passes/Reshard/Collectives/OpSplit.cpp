#include "OpSplit.h"

namespace kerf {

void OpSplit::adopt(unsigned tensor, const Layout &layout) {
  for (auto [index, offered] : llvm::zip_equal(rule->tensors[tensor], layout.dims)) {
    const Factor &factor = rule->factors[index];
    Axes &own = axes[index];
    if (factor.kind == FactorKind::Whole ||
        ArrayRef(offered).take_front(own.size()) != ArrayRef(own))
      continue;
    for (Axis axis : ArrayRef(offered).drop_front(own.size())) {
      if (uses(axis) || (factor.even && factor.size % (numPieces(own) * axis.size) != 0))
        break;
      own.push_back(axis);
    }
  }
}

Layout OpSplit::layoutOf(unsigned tensor) const {
  Layout layout;
  for (unsigned factor : rule->tensors[tensor])
    layout.dims.push_back(axes[factor]);
  if (tensor < rule->numOperands)
    return layout;
  for (auto [index, factor, own] : llvm::enumerate(rule->factors, axes))
    if (factor.isReduced() && !own.empty() && !rule->dimOf(tensor, index)) {
      llvm::append_range(layout.pending, own);
      layout.pendingIsMax = factor.kind == FactorKind::Max;
    }
  layout.pending = sortedSet(layout.pending);
  return layout;
}

ArrayRef<Axis> OpSplit::axesOfExperts() const {
  for (auto [factor, own] : llvm::zip_equal(rule->factors, axes))
    if (factor.routed)
      return own;
  return {};
}

bool OpSplit::uses(Axis axis) const {
  return llvm::any_of(axes, [&](const Axes &own) { return overlaps(own, axis); });
}

} // namespace kerf
