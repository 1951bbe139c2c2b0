// Afterwards the module has its mesh and its axes' roles, the tensors that the layout map names
// have fixed layouts, `dp`, `fsdp` and `ep` split the batch of the other inputs, and `ep` splits
// the experts.
//
// The map speaks of the tensors as their files have them. For a 32x64 weight that is now 4 heads of
// 8 rows, ["tp", null] becomes [tp, _, _]; and each part of a fused weight is split on its own.

#include "AddedAxes.h"
#include "ConstraintSeeds.h"
#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Roles.h"
#include "kerf/Dialect/Seeds.h"
#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/Formatting.h"

#include <set>

namespace kerf {
#define GEN_PASS_DEF_SEEDLAYOUTSPASS
#include "kerf/Passes/Passes.h.inc"

static bool splits(Axis axis, func::FuncOp model, const LayoutMap &map) {
  LayoutTable layouts(model);
  auto uses = [&](Value value) { return layouts.get(value).uses(axis); };
  // A layout loses the axes of size 1, and those on a dimension of size 1.
  auto names = [&](dist::ConstraintOp constraint) {
    return llvm::any_of(constraint.getLayout().getDims(), [&](dist::AxesAttr axes) {
      return llvm::any_of(axes.getAxes(), [&](dist::AxisAttr own) {
        return own.getName() == layouts.mesh().names()[axis.index];
      });
    });
  };
  auto resultUses = [&](unsigned index) {
    return layouts.getResult(model, index).value_or(Layout()).uses(axis);
  };
  return map.mentions(axis.index) || llvm::any_of(model.getOps<dist::ConstraintOp>(), names) ||
         llvm::any_of(model.getArguments(), uses) ||
         llvm::any_of(llvm::seq(model.getNumResults()), resultUses) ||
         llvm::any_of(model.front(),
                      [&](Operation &op) { return llvm::any_of(op.getResults(), uses); });
}

static Status checkAxesHaveMeaning(func::FuncOp model, const Mesh &mesh, ArrayRef<Axis> axes,
                                   const LayoutMap &map, bool hasMap) {
  for (Axis axis : axes) {
    const std::string &name = mesh.names()[axis.index];
    if (name == microbatchAxis)
      return Error{"no mesh axis may be named " + quote(name), "use --microbatches"};
    if (roleNamed(name) || map.roles().contains(name) || splits(axis, model, map))
      continue;
    return Error{"mesh axis " + quote(name) + " splits nothing: it has no built-in role, and " +
                     (hasMap ? "the layout map does not use it" : "there is no layout map"),
                 suggestName(name, roleNames(), "axes with a role") +
                     " (any other needs a --layout-map that uses it)"};
  }
  return {};
}

/// A map may add the options' own axes to a sharding of the module, and change nothing else.
static Status checkKeepsSharding(NamedTensor tensor, Layout layout, const std::string &key,
                                 const LayoutTable &layouts, ArrayRef<Axis> added) {
  const dist::SeedAttr seed = seedOf(tensor);
  if (!seed || seed.getKind() != SeedKind::Sharding)
    return {};
  const Layout own = layouts.fromAttr(cast<dist::LayoutAttr>(tensor.get(attr::layout)));
  for (Axes &axes : layout.dims)
    llvm::erase_if(axes, [&](Axis axis) { return overlaps(added, axis); });
  if (layout == own)
    return {};
  return Error{"the layout map's " + quote(key) + " gives " + quote(tensor.name()) + " " +
                   layout.str(layouts.mesh()) + ", but the module's sharding is " +
                   own.str(layouts.mesh()),
               "both are binding, so remove one of them"};
}

/// The module's own layout of `input`, with each of `axes` where most of the batch is left.
static Layout splitBatchFurther(NamedTensor input, Layout layout, ArrayRef<Axis> axes) {
  for (Axis axis : axes) {
    const SmallVector<int64_t> local = layout.localShape(shapeOf(input.value()));
    std::optional<unsigned> best;
    for (auto [dim, source] : llvm::enumerate(input.view().getDims()))
      if (source == 0 && (!best || local[dim] >= local[*best]))
        best = dim;
    if (best)
      layout.dims[*best].push_back(axis);
  }
  return layout;
}

static std::vector<std::string> modulePaths(func::FuncOp model) {
  std::set<StringRef> paths;
  for (Operation &op : model.front()) {
    StringRef path = scopeOf(&op).path();
    while (!path.empty() && paths.insert(path).second)
      path = path.contains('.') ? path.rsplit('.').first : "";
  }
  return {paths.begin(), paths.end()};
}

static void warn(MLIRContext *context, const Error &warning) {
  (void)reportAs(emitWarning(UnknownLoc::get(context)), warning);
}

static void seedExperts(func::FuncOp model, const Axes &added) {
  const std::optional<Axis> ep = findRole(model, AxisRole::Expert);
  if (!ep || ep->size == 1)
    return;
  const LayoutTable layouts(model);
  const auto stacks = findExpertStacks(model);
  SignatureEditor editor(model);
  int64_t most = 0;
  for (auto [stack, dim] : stacks) {
    const NamedTensor tensor = *NamedTensor::of(stack);
    Layout layout = layouts.get(stack);
    most = std::max(most, shapeOf(stack)[dim]);
    auto confined = cast_or_null<dist::AxesAttr>(tensor.get(attr::confine));
    if (tensor.get(attr::fixed) || layout.uses(*ep) ||
        (confined && overlaps(layouts.fromAttr(confined), *ep)))
      continue;
    layout.dims[dim].push_back(*ep);
    editor.set(tensor.position(), attr::layout, layouts.toAttr(layout));
    editor.set(tensor.position(), attr::seed,
               dist::SeedAttr::get(model.getContext(), SeedKind::Axis, nameOf(AxisRole::Expert)));
  }
  if (!overlaps(added, *ep))
    return;
  if (stacks.empty())
    warn(model.getContext(), {"the model has no routed experts, so 'ep' does what 'fsdp' would",
                              "docs/experts.md lists the forms of a mixture that kerf finds"});
  else if (ep->size > most)
    warn(model.getContext(),
         {"ep=" + std::to_string(ep->size) + " is more than the " + std::to_string(most) +
              " experts of a layer, so some ranks have none",
          "give the other ranks to 'fsdp' or 'tp'"});
}

namespace {

struct SeedLayouts : ModelPass<impl::SeedLayoutsPassBase<SeedLayouts>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    auto report = [&](const Status &status) {
      return status.ok() ? success() : emitError(UnknownLoc::get(&getContext()), status.error());
    };
    const Result<Axes> added = setMesh(model);
    if (!added.ok())
      return report(added.error());
    if (failed(verifyConstraints(model)))
      return failure();
    dropConstraintsWithoutMesh(model);
    if (failed(report(seed(model, *added))))
      return failure();
    seedConstrainedWeights(model);
    seedExperts(model, *added);
    return success();
  }

  /// Returns the axes that the module did not have.
  Result<Axes> setMesh(func::FuncOp model) {
    if (meshText.empty())
      return Axes();
    KERF_LET(mesh, Mesh::parse(meshText));
    return extendMesh(model, mesh);
  }

  void setRoles(const AxisRoles &roles) {
    NamedAttrList axes;
    for (const auto &[axis, role] : roles)
      axes.set(role, StringAttr::get(&getContext(), axis));
    if (!axes.empty())
      getOperation()->setAttr(attr::roles, axes.getDictionary(&getContext()));
  }

  Status seed(func::FuncOp model, const Axes &added) {
    LayoutTable layouts(model);
    KERF_LET(map, layoutMap.empty() ? LayoutMap() : LayoutMap::read(layoutMap, layouts.mesh()));
    setRoles(map.roles());
    std::vector<NamedTensor> tensors = NamedTensor::all(model);
    KERF_TRY(checkAxesHaveMeaning(model, layouts.mesh(), added, map, !layoutMap.empty()));

    if (std::optional<Axis> stages = layouts.stageAxis(); stages && splits(*stages, model, map))
      return Error{"a layout uses the axis 'pp', which splits the layers and no tensor",
                   "use another axis there, and --split-points to say where the stages begin"};

    Builder builder(&getContext());
    SignatureEditor editor(model);
    const Axes data = findAxes(model, &RoleInfo::splitsBatch);
    std::string dataNames = layouts.mesh().str(data);
    const auto addedData =
        llvm::filter_to_vector(data, [&](Axis axis) { return overlaps(added, axis); });
    std::optional<int64_t> batch;
    for (NamedTensor tensor : tensors) {
      auto give = [&](const Layout &named, SeedKind kind, StringRef name = {}) {
        Layout own = spreadOverFactors(named, tensor.view().getDims(), shapeOf(tensor.value()));
        editor.set(tensor.position(), attr::layout, layouts.toAttr(own));
        editor.set(tensor.position(), attr::seed, builder.getAttr<dist::SeedAttr>(kind, name));
      };
      ArrayRef<int64_t> shape = tensor.view().getShape();
      KERF_LET(match, map.find(tensor.names(), shape));
      if (tensor.isInput() && !shape.empty())
        batch = batch.value_or(shape[0]);
      const bool hasBatch = tensor.isInput() && !shape.empty() && shape[0] == batch;
      if (match) {
        KERF_TRY(checkKeepsSharding(
            tensor,
            spreadOverFactors(match->layout, tensor.view().getDims(), shapeOf(tensor.value())),
            match->key, layouts, added));
        give(match->layout, SeedKind::LayoutMap, match->key);
        editor.set(tensor.position(), attr::fixed, builder.getUnitAttr());
      } else if (!addedData.empty() && hasBatch && tensor.get(attr::layout)) {
        editor.set(
            tensor.position(), attr::layout,
            layouts.toAttr(splitBatchFurther(tensor, layouts.get(tensor.value()), addedData)));
      } else if (!data.empty() && hasBatch && !tensor.get(attr::layout)) {
        Layout named = Layout::replicated(shape.size());
        named.dims[0] = data;
        if (data.size() == 1)
          give(named, SeedKind::Axis, dataNames);
        else
          give(named, SeedKind::DataParallelism);
      }
    }

    KERF_LET(unused, map.unusedKeys([&] { return modulePaths(model); }));
    for (const Error &warning : unused)
      warn(&getContext(), warning);
    if (!addedData.empty() && numPieces(data) > batch.value_or(1) && !map.mentions(data[0].index))
      warn(&getContext(),
           {dataNames + "=" + std::to_string(numPieces(data)) + " is more than the batch size, " +
                std::to_string(batch.value_or(1)) + ", so some ranks do no useful work",
            "use a larger batch, or give those ranks to 'tp'"});
    return {};
  }
};

} // namespace
} // namespace kerf
