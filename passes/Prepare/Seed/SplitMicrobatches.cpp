// Afterwards the mesh has one more axis, which splits the batch in time. The partitioner derives a
// microbatch's shapes as it does a rank's, and a sum that is pending on the axis is accumulation.
//
//   %ids [dp, _]   =>   fence %ids [dp * microbatch, _]
//
// The experts gather one microbatch's tokens, so `ep` cuts the batch after time does.

#include "ConstraintSeeds.h"
#include "DimClasses.h"
#include "ModelPass.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Roles.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_SPLITMICROBATCHESPASS
#include "kerf/Passes/Passes.h.inc"

/// The factor of the input's first dimension that a rank has most of.
static std::optional<unsigned> batchDimOf(NamedTensor input, const Layout &layout) {
  SmallVector<int64_t> local = layout.localShape(shapeOf(input.value()));
  std::optional<unsigned> best;
  for (auto [dim, source] : llvm::enumerate(input.view().getDims()))
    if (source == 0 && (!best || local[dim] > local[*best]))
      best = dim;
  return best;
}

/// Where the microbatches cut the batch: after the axes that split this input.
struct Cut {
  Value input;
  unsigned dim;
};

/// A constraint says which ranks hold a value, so each microbatch holds its part in that way. If
/// the constraint takes an axis off the batch, no layout says that, and kerf-reshard refuses.
static void splitConstraints(func::FuncOp model, const LayoutTable &layouts, ArrayRef<Cut> cuts) {
  if (model.getOps<dist::ConstraintOp>().empty())
    return;
  const DimClasses classes(
      model,
      [](const Factor &factor) { return factor.kind != FactorKind::Whole && !factor.slides; },
      findConstants(model));
  const Axis time = *layouts.timeAxis();
  for (dist::ConstraintOp constraint : model.getOps<dist::ConstraintOp>()) {
    Layout layout = layouts.get(constraint);
    for (auto [dim, axes] : llvm::enumerate(layout.dims))
      for (const Cut &cut : cuts)
        if (classes.of(constraint, dim) == classes.of(cut.input, cut.dim) && !layout.uses(time)) {
          const Axes before = layouts.get(cut.input).dims[cut.dim];
          auto [own, inputs] =
              std::mismatch(axes.begin(), axes.end(), before.begin(), before.end());
          auto mayGain = [&](Axis axis) { return layouts.mayGain(constraint, dim, axis); };
          // An open dimension gets the input's axes, and then this one, from propagation.
          if (own != axes.end() || !mayGain(time) || !std::all_of(inputs, before.end(), mayGain))
            axes.insert(own, time);
        }
    constraint.setUnfactoredLayout(layouts.toAttr(layout));
  }
}

namespace {

struct SplitMicrobatches : ModelPass<impl::SplitMicrobatchesPassBase<SplitMicrobatches>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    std::optional<Schedule> schedule = scheduleOf(getOperation());
    const int64_t parts = count != 0 ? count.getValue()
                          : schedule ? schedule->numMicrobatches()
                                     : 1;
    if (parts == 1)
      return success();
    if (StringRef key = extraLossKey(getOperation());
        !key.empty() && model.getNumResults() > 0 && NamedTensor::result(model, 0).name() == "loss")
      return emitError(UnknownLoc::get(&getContext()),
                       Error{"the config's " + quote(key) +
                                 " adds a loss whose gradient depends on the whole batch, so the "
                                 "model cannot run one microbatch at a time",
                             useOneMicrobatch.str() + ", or turn that key off"});
    dropConstraintsWithoutMesh(model);
    if (Status status = addAxis(parts); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());

    LayoutTable layouts(model);
    auto builder = OpBuilder::atBlockBegin(&model.front());
    std::optional<int64_t> batch;
    int64_t examples = 1; // On a rank.
    SmallVector<Cut> cuts;
    const std::optional<Axis> ep = findRole(model, AxisRole::Expert);
    for (NamedTensor input : NamedTensor::all(model)) {
      ArrayRef<int64_t> shape = input.view().getShape();
      if (!input.isInput() || shape.empty())
        continue;
      batch = batch.value_or(shape[0]);
      Layout layout = layouts.get(input.value());
      std::optional<unsigned> dim = batchDimOf(input, layout);
      if (!dim || shape[0] != batch)
        continue;
      examples = std::max(examples, layout.localShape(shapeOf(input.value()))[*dim]);
      Axes &axes = layout.dims[*dim];
      const bool cutsLater = !axes.empty() && axes.back() == ep;
      if (cutsLater)
        axes.pop_back();
      const Layout held = layout;
      axes.push_back(*layouts.timeAxis());
      if (cutsLater)
        axes.push_back(*ep);
      if (cutsLater && !input.get(attr::fixed))
        model.setArgAttr(input.position(), attr::layout, layouts.toAttr(held));
      cuts.push_back({input.value(), *dim});
      // A barrier that is there already reads the whole batch on purpose.
      auto users = llvm::filter_to_vector(input.value().getUsers(), [](Operation *user) {
        return !isBarrier(user) || isConstraint(user);
      });
      if (users.empty())
        continue;
      builder.setInsertionPoint(
          *llvm::min_element(users, std::mem_fn(&Operation::isBeforeInBlock)));
      Value share = input.value();
      auto moveTo = [&](const Layout &next) {
        share = FenceOp::create(builder, builder.getInsertionPoint()->getLoc(), share);
        layouts.set(share, next);
      };
      if (layouts.get(share) != held) {
        moveTo(held);
        share.getDefiningOp()->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
      }
      moveTo(layout);
      for (Operation *user : users)
        user->replaceUsesOfWith(input.value(), share);
    }
    splitConstraints(model, layouts, cuts);
    splitFixedOutputs(model, layouts, batch);
    warnOfPadding(examples, parts);
    return success();
  }

  /// Microbatches are of one size, and padding costs as much as an example does.
  void warnOfPadding(int64_t examples, int64_t parts) {
    const int64_t padded = llvm::alignTo(examples, parts);
    if (4 * padded < 5 * examples)
      return;
    int64_t fewer = std::min(parts, examples);
    while (examples % fewer != 0)
      --fewer;
    InFlightDiagnostic warning = emitWarning(UnknownLoc::get(&getContext()));
    warning << "a rank's batch of " << examples << " is padded to " << padded << " for " << parts
            << " microbatches, which wastes " << 100 * (padded - examples) / padded
            << "% of the work";
    warning.attachNote() << "use --microbatches " << fewer << ", or a batch that they divide";
  }

  /// A layout map says which ranks hold an output. Each microbatch gives its part of that.
  static void splitFixedOutputs(func::FuncOp model, const LayoutTable &layouts,
                                std::optional<int64_t> batch) {
    SignatureEditor editor(model);
    for (unsigned index : llvm::seq(model.getNumResults())) {
      NamedTensor output = NamedTensor::result(model, index);
      ArrayRef<int64_t> shape = output.view().getShape();
      std::optional<Layout> layout = layouts.getResult(model, index);
      std::optional<unsigned> dim = layout ? batchDimOf(output, *layout) : std::nullopt;
      if (!dim || shape[0] != batch)
        continue;
      layout->dims[*dim].push_back(*layouts.timeAxis());
      editor.set(output.position(), attr::layout, layouts.toAttr(*layout));
    }
  }

  /// The axis goes first, so that the ranks keep their numbers.
  Status addAxis(int64_t parts) {
    Mesh mesh;
    KERF_TRY(mesh.addAxis(microbatchAxis, parts));
    for (const auto &[name, size] : LayoutTable(getOperation()).rankAxes())
      KERF_TRY(mesh.addAxis(name, size));
    getOperation()->setAttr(attr::mesh, LayoutTable::toAttr(&getContext(), mesh));
    return {};
  }
};

} // namespace
} // namespace kerf
