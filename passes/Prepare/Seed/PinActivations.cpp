// Afterwards, each call of a module that the layout map names under "$activations" ends in a
// constraint. This runs before the graph is tidied, while a module's output still has its shape.
//
//   %y = einsum %h, %w  in "layers.0.mlp.down"    =>    %y = einsum %h, %w
//                                                       %c = dist.constraint %y to [dp, tp, _]

#include "ModelPass.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Layout/LayoutMap.h"

namespace kerf {
#define GEN_PASS_DEF_PINACTIVATIONSPASS
#include "kerf/Passes/Passes.h.inc"

/// Pins the result of `last` for each module around it that `next` is not in, from the inside out.
static Status endCalls(Operation *last, OpScope next, LayoutMap &map, const LayoutTable &layouts) {
  auto used = llvm::find_if(last->getResults(), [](Value result) { return !result.use_empty(); });
  if (used == last->result_end() || !isa<RankedTensorType>((*used).getType()))
    return {};
  Value output = *used;
  OpBuilder builder(last->getContext());
  builder.setInsertionPointAfter(last);
  for (StringRef path = scopeOf(last).path(); !path.empty() && !next.isInside(path);
       path = path.contains('.') ? path.rsplit('.').first : "") {
    KERF_LET(match, map.find(path.str(), shapeOf(output)));
    if (!match)
      continue;
    auto constraint =
        dist::ConstraintOp::create(builder, last->getLoc(), output, layouts.toAttr(match->layout));
    constraint.setSeedAttr(builder.getAttr<dist::SeedAttr>(SeedKind::LayoutMap, match->key));
    output.replaceAllUsesExcept(constraint, constraint);
    output = constraint;
  }
  return {};
}

namespace {

struct PinActivations : ModelPass<impl::PinActivationsPassBase<PinActivations>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    const Status status = layoutMap.empty() ? Status() : pin(model);
    return status.ok() ? success() : emitError(UnknownLoc::get(&getContext()), status.error());
  }

  Status pin(func::FuncOp model) {
    KERF_LET(mesh, meshText.empty() ? LayoutTable(model).mesh() : Mesh::parse(meshText));
    KERF_LET(whole, LayoutMap::read(layoutMap, mesh));
    LayoutMap map = whole.activations();
    if (map.empty())
      return {};
    const LayoutTable layouts(&getContext(), mesh);
    // An exporter may put what depends on no input anywhere, so that does not end a call.
    const DenseSet<Value> constants = findConstants(model), weights = findWeightValues(model);
    auto ops = llvm::filter_to_vector(llvm::make_pointer_range(model.front()), [&](Operation *op) {
      return op->getNumResults() == 0 ||
             !(constants.contains(op->getResult(0)) || weights.contains(op->getResult(0)));
    });
    for (auto [last, next] : llvm::zip(ops, llvm::drop_begin(ops)))
      KERF_TRY(endCalls(last, scopeOf(next), map, layouts));

    KERF_LET(unused, map.unusedKeys());
    for (const Error &warning : unused)
      (void)reportAs(emitWarning(UnknownLoc::get(&getContext())), warning);
    return {};
  }
};

} // namespace
} // namespace kerf
