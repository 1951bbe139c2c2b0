// Afterwards `cp` splits the sequence in the result of each dense layer, and in the inputs that
// have it. Propagation then carries that through everything between them.
//
//   %ids [dp, _]   =>   %ids [dp, cp]
//
// The sequence is found from the graph: it is what attention's queries count, or else a layer's
// longest dimension that is neither the weight's nor the batch.

#include "DimClasses.h"
#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Roles.h"

namespace kerf {
#define GEN_PASS_DEF_SEEDCONTEXTPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class ContextSeeder {
public:
  ContextSeeder(func::FuncOp model, Axis cp)
      : model(model), layouts(model), cp(cp), fromWeights(findWeightValues(model)),
        classes(
            model, [](const Factor &factor) { return factor.kind != FactorKind::Whole; },
            findConstants(model)) {
    for (NamedTensor tensor : NamedTensor::all(model))
      for (auto [dim, source] : llvm::enumerate(tensor.view().getDims()))
        if (tensor.isInput() && source == 0)
          batches.insert(classes.of(tensor.value(), dim));
    for (AttentionOp op : model.getOps<AttentionOp>())
      sequences.insert(classes.of(op.getQuery(), op.getSpec().find('s')));
  }

  void run() {
    for (const Weight &weight : findWeights(model))
      for (const Weight::Use &use : weight.uses)
        seedLayer(use);
    if (sequences.empty())
      (void)reportAs(emitWarning(UnknownLoc::get(model.getContext())),
                     Error{"the model's layers have no dimension of positions, so 'cp' splits the "
                           "batch, as 'fsdp' would",
                           "give those ranks to 'fsdp'"});
    SignatureEditor editor(model);
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.isInput() && !tensor.get(attr::fixed))
        seedInput(tensor, editor);
  }

private:
  void seedLayer(const Weight::Use &use) {
    Value result = use.op->getResult(0);
    auto merit = [&](unsigned dim) {
      return std::pair(sequences.contains(classes.of(result, dim)), shapeOf(result)[dim]);
    };
    std::optional<unsigned> best;
    for (auto [dim, factor] : llvm::enumerate(use.rule.tensors[use.rule.numOperands]))
      if (!llvm::is_contained(use.factors, factor) &&
          use.rule.factors[factor].kind == FactorKind::Parallel &&
          !batches.contains(classes.of(result, dim)) && (!best || merit(dim) > merit(*best)))
        best = dim;
    if (!best || fromWeights.contains(result))
      return;
    sequences.insert(classes.of(result, *best));
    if (Layout layout = layouts.get(result); !layout.uses(cp) && !use.op->hasAttr(attr::fixed)) {
      layout.dims[*best].push_back(cp);
      layouts.set(result, layout);
    }
  }

  void seedInput(NamedTensor input, SignatureEditor &editor) {
    Layout layout = layouts.get(input.value());
    for (auto [dim, axes] : llvm::enumerate(layout.dims))
      if (!layout.uses(cp) &&
          (sequences.empty() ? batches : sequences).contains(classes.of(input.value(), dim)))
        // The experts' axis must stay the last.
        axes.insert(llvm::find(axes, findRole(model, AxisRole::Expert)), cp);
    if (layout == layouts.get(input.value()))
      return;
    editor.set(input.position(), attr::layout, layouts.toAttr(layout));
    const bool isAlone = !input.get(attr::seed);
    editor.set(
        input.position(), attr::seed,
        isAlone ? dist::SeedAttr::get(model.getContext(), SeedKind::Axis, nameOf(AxisRole::Context))
                : input.get(attr::seed));
  }

  func::FuncOp model;
  LayoutTable layouts;
  Axis cp;
  DenseSet<Value> fromWeights;
  DimClasses classes;
  DenseSet<unsigned> batches, sequences;
};

struct SeedContext : ModelPass<impl::SeedContextPassBase<SeedContext>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    if (const std::optional<Axis> cp = findRole(model, AxisRole::Context); cp && cp->size > 1)
      ContextSeeder(model, *cp).run();
    return success();
  }
};

} // namespace
} // namespace kerf
