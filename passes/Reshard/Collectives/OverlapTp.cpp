// Marks the collectives of tp that kerf-legalize cuts into pieces, once the shapes are one rank's.

#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Roles.h"

namespace kerf {
#define GEN_PASS_DEF_OVERLAPTPPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct OverlapTp : ModelPass<impl::OverlapTpPassBase<OverlapTp>, IrForm::Any> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    LayoutTable layouts(model);
    const std::optional<Axis> tp = findRole(model, AxisRole::Tensor);
    for (Operation &op : model.front())
      if (tp && pieces > 1 && isa<dist::AllGatherOp, dist::ReduceScatterOp>(op) &&
          !op.hasAttr(attr::bucket) &&
          overlaps(layouts.fromAttr(cast<dist::AxesAttr>(op.getAttr("axes"))), *tp))
        op.setDiscardableAttr(attr::pieces, Builder(&getContext()).getI64IntegerAttr(pieces));
    return success();
  }
};

} // namespace
} // namespace kerf
