// Afterwards the result of each row-parallel layer is split over `tp` on its tokens. Propagation
// then carries that as far as the next layer that needs `tp` for its weight.
//
//   %y = einsum "bsf,df->bsd" %h, %w    with %w [_, tp]    gets [_, tp, _]

#include "DimClasses.h"
#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/Roles.h"

namespace kerf {
#define GEN_PASS_DEF_SPLITSEQUENCEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class SequenceSplitter {
public:
  SequenceSplitter(func::FuncOp model, const LayoutTable &layouts, Axis tp)
      : layouts(layouts), tp(tp), classes(model, [](const Factor &factor) {
          return factor.kind != FactorKind::Whole && !factor.slides;
        }) {
    for (NamedTensor tensor : NamedTensor::all(model))
      for (auto [dim, source] : llvm::enumerate(tensor.view().getDims()))
        if (tensor.isInput() && source == 0)
          batchClasses.insert(classes.of(tensor.value(), dim));
  }

  void visit(const Weight &weight, const Weight::Use &use) {
    Value result = use.op->getResult(0);
    Layout layout = layouts.get(result);
    std::optional<unsigned> dim = sequenceDim(use);
    if (!dim || !layouts.get(weight.value).uses(tp) || layout.uses(tp))
      return;
    layout.dims[*dim].push_back(tp);
    layouts.set(result, layout);
    // The layer itself still needs every token.
    use.op->setDiscardableAttr(attr::confine, layouts.toAttr(ArrayRef(tp)));
  }

private:
  /// The longest dimension of the result that the weight lacks. The batch is for when the others
  /// would be mostly padding.
  std::optional<unsigned> sequenceDim(const Weight::Use &use) const {
    Value result = use.op->getResult(0);
    auto merit = [&](unsigned dim) {
      int64_t size = pieceSize(shapeOf(result)[dim], layouts.get(result).dims[dim]);
      return std::tuple(2 * pieceSize(size, tp) * tp.size <= 3 * size,
                        !batchClasses.contains(classes.of(result, dim)), size);
    };
    std::optional<unsigned> best;
    for (auto [dim, factor] : llvm::enumerate(use.rule.tensors[use.rule.numOperands]))
      if (!llvm::is_contained(use.factors, factor) && (!best || merit(dim) > merit(*best)))
        best = dim;
    return best;
  }

  const LayoutTable &layouts;
  Axis tp;
  DimClasses classes;
  DenseSet<unsigned> batchClasses;
};

struct SplitSequence : ModelPass<impl::SplitSequencePassBase<SplitSequence>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    LayoutTable layouts(model);
    std::optional<Axis> tp = findRole(model, AxisRole::Tensor);
    if (!tp)
      emitWarning(UnknownLoc::get(&getContext()),
                  "sequence parallelism does nothing, since the mesh has no axis 'tp'");
    if (!tp || tp->size == 1)
      return success();
    SequenceSplitter splitter(model, layouts, *tp);
    for (const Weight &weight : findWeights(model))
      for (const Weight::Use &use : weight.uses)
        splitter.visit(weight, use);
    return success();
  }
};

} // namespace
} // namespace kerf
