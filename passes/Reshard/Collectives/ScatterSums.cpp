#include "ScatterSums.h"

#include "kerf/Dialect/Dist.h"

namespace kerf {

void scatterSlicedSums(func::FuncOp model, const LayoutTable &layouts) {
  const std::optional<Axis> time = layouts.timeAxis();
  for (dist::SliceOp slice : llvm::make_early_inc_range(model.getOps<dist::SliceOp>())) {
    auto constraint = slice.getInput().getDefiningOp<dist::ConstraintOp>();
    auto sum = constraint ? constraint.getInput().getDefiningOp<dist::AllReduceOp>() : nullptr;
    if (!sum || !sum->hasOneUse() || !constraint->hasOneUse())
      continue;
    const Axes axes = sortedSet(layouts.fromAttr(slice.getAxes()));
    if (axes != sortedSet(layouts.fromAttr(sum.getAxes())) || (time && overlaps(axes, *time)))
      continue;
    OpBuilder builder(sum);
    Value scattered = dist::ReduceScatterOp::create(builder, sum.getLoc(), sum.getType(),
                                                    sum.getInput(), slice.getAxes(), slice.getDim(),
                                                    sum.getReduction(), sum.getWhyAttr());
    scattered.getDefiningOp()->setDiscardableAttrs(sum->getDiscardableAttrDictionary());
    layouts.set(scattered, layouts.get(slice));
    slice.replaceAllUsesWith(scattered);
    slice.erase();
    constraint.erase();
    sum.erase();
  }
}

} // namespace kerf
