// Afterwards the mesh has one more axis, which splits the batch in time. The partitioner derives a
// microbatch's shapes as it does a rank's, and a sum that is pending on the axis is accumulation.
//
//   %ids [dp, _]   =>   barrier %ids [dp * microbatch, _]

#include "ModelPass.h"

#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Wording.h"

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
    if (Status status = addAxis(parts); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());

    LayoutTable layouts(model);
    auto builder = OpBuilder::atBlockBegin(&model.front());
    std::optional<int64_t> batch;
    int64_t examples = 1; // On a rank.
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
      layout.dims[*dim].push_back(*layouts.timeAxis());
      // A barrier that is there already reads the whole batch on purpose.
      auto users =
          llvm::filter_to_vector(input.value().getUsers(), std::not_fn(llvm::IsaPred<BarrierOp>));
      if (users.empty())
        continue;
      builder.setInsertionPoint(
          *llvm::min_element(users, std::mem_fn(&Operation::isBeforeInBlock)));
      Value share = BarrierOp::create(builder, builder.getInsertionPoint()->getLoc(),
                                      input.value().getType(), input.value(), int64_t(1));
      layouts.set(share, layout);
      for (Operation *user : users)
        user->replaceUsesOfWith(input.value(), share);
    }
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
