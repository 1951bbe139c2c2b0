#include "ConstraintSeeds.h"

#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

void dropConstraintsWithoutMesh(func::FuncOp model) {
  if (LayoutTable(model).mesh().numAxes() > 0)
    return;
  for (auto constraint : llvm::make_early_inc_range(model.getOps<dist::ConstraintOp>())) {
    constraint.replaceAllUsesWith(constraint.getInput());
    constraint.erase();
  }
}

LogicalResult verifyConstraints(func::FuncOp model) {
  return success(llvm::all_of(model.getOps<dist::ConstraintOp>(),
                              [](dist::ConstraintOp op) { return succeeded(op.verify()); }));
}

void seedConstrainedWeights(func::FuncOp model) {
  const LayoutTable layouts(model);
  SignatureEditor editor(model);
  for (const auto &[weight, use] : findConstrainedWeights(model)) {
    const NamedTensor tensor = *NamedTensor::of(weight);
    if (tensor.get(attr::layout) || tensor.get(attr::fixed))
      continue;
    const Layout wanted = layouts.get(use.op->getResult(0));
    Layout layout;
    for (unsigned dim : use.factors)
      layout.dims.push_back(wanted.dims[dim]);
    editor.set(tensor.position(), attr::layout, layouts.toAttr(layout));
    editor.set(tensor.position(), attr::seed,
               dist::SeedAttr::get(model.getContext(), SeedKind::Constraint));
  }
}

} // namespace kerf
