// Afterwards `fsdp` splits the storage of every weight, and each block reads its weights through
// buckets that bring them back to the layouts that propagation found.
//
//   %w [tp, _]   =>   %w [tp * fsdp, _], and in each block that reads it, bucket %w [tp, _]
//
// `ep` does the same for all weights but the experts, which it has split for good. To shard the
// optimizer, `dp` does it for the trained weights, which are then gathered only once in a step.

#include "Blocks.h"
#include "ModelPass.h"
#include "Signature.h"
#include "Weights.h"

#include "kerf/Dialect/Roles.h"
#include "kerf/Dialect/Seeds.h"

namespace kerf {
#define GEN_PASS_DEF_STORESHARDEDPASS
#include "kerf/Passes/Passes.h.inc"

/// Adds `axes` to the dimension where they need the least padding. The first is contiguous, so it
/// wins a tie.
static Layout storageLayout(ArrayRef<int64_t> shape, const Layout &used, const Axes &axes) {
  Layout best = used;
  for (unsigned dim : llvm::seq(shape.size())) {
    Layout layout = used;
    layout.dims[dim].append(axes);
    if (llvm::product_of(layout.localShape(shape)) < llvm::product_of(best.localShape(shape)))
      best = layout;
  }
  return best;
}

static void storeSharded(func::FuncOp model, const LayoutTable &layouts, const Axes &storage,
                         const DenseSet<Value> &frozen) {
  const std::optional<Axis> ep = findRole(model, AxisRole::Expert);
  const std::optional<Axis> dp = findRole(model, AxisRole::Data);
  const auto stacks = findExpertStacks(model);
  Blocks blocks(model);
  OpBuilder builder(model.getContext());
  SignatureEditor editor(model);
  DenseMap<Value, Attribute> usedLayouts;
  for (BlockArgument weight : model.getArguments()) {
    NamedTensor tensor = *NamedTensor::of(weight);
    Layout used = layouts.get(weight), stored = used;
    auto confined = cast_or_null<dist::AxesAttr>(tensor.get(attr::confine));
    if (!tensor.isWeight())
      continue;
    Axes gathered, added;
    for (Axis axis : storage) {
      if (axis == ep && stacks.contains(weight) && overlaps(used.dims[stacks.lookup(weight)], axis))
        continue;
      if (axis == dp && frozen.contains(weight))
        continue;
      gathered.push_back(axis);
      if (!tensor.get(attr::fixed) && !used.uses(axis) &&
          !(confined && overlaps(layouts.fromAttr(confined), axis)))
        added.push_back(axis);
    }
    stored = storageLayout(shapeOf(weight), used, added);
    if (llvm::none_of(gathered, [&](Axis axis) { return stored.uses(axis); }))
      continue;
    if (stored != used) {
      const dist::SeedAttr seed = seedOf(tensor);
      editor.set(tensor.position(), attr::layout, layouts.toAttr(stored));
      editor.set(
          tensor.position(), attr::seed,
          seed ? builder.getAttr<dist::SeedAttr>(seed.getKind(), seed.getName(), /*withFsdp=*/true)
               : builder.getAttr<dist::SeedAttr>(SeedKind::Axis, added.size() == 1 && added[0] == dp
                                                                     ? "dp"
                                                                     : nameStorage(model, added)));
    }
    for (Axes &axes : used.dims)
      llvm::erase_if(axes, [&](Axis axis) { return overlaps(gathered, axis); });

    // A master weight is narrowed while it is still a shard.
    Value shard = weight;
    if (auto only = weight.hasOneUse() ? dyn_cast<ElementwiseOp>(*weight.user_begin()) : nullptr;
        only && only.getFunction() == Function::Cast && bytesOf(only) < bytesOf(weight))
      layouts.set(shard = only, stored);
    // A constraint that names `fsdp` says how the weight is stored.
    if (auto only = shard.hasOneUse() ? dyn_cast<dist::ConstraintOp>(*shard.user_begin()) : nullptr;
        only && layouts.get(only) == stored)
      shard = only;
    usedLayouts[shard] = layouts.toAttr(used);
  }

  DenseMap<std::pair<Value, int64_t>, Value> gathered;
  for (Operation &op : model.front())
    for (OpOperand &operand : op.getOpOperands()) {
      Attribute layout = usedLayouts.lookup(operand.get());
      if (!layout)
        continue;
      Value &whole = gathered[{operand.get(), blocks.of(&op)}];
      builder.setInsertionPoint(&op);
      if (!whole)
        whole = moveInBucket(builder, blocks, blocks.of(&op), Traffic::ForwardWeights,
                             operand.get(), layout);
      operand.set(whole);
    }
}

namespace {

struct StoreSharded : ModelPass<impl::StoreShardedPassBase<StoreSharded>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    const LayoutTable layouts(model);
    const FailureOr<DenseSet<Value>> frozen =
        findFrozenWeights(model, shardOptimizer ? StringRef(freeze) : "");
    if (failed(frozen))
      return failure();
    Axes storage = findAxes(model, &RoleInfo::storesWeights);
    if (const std::optional<Axis> dp = findRole(model, AxisRole::Data);
        shardOptimizer && dp && dp->size > 1) {
      if (storage.empty())
        getOperation()->setAttr(attr::keepsWeights, UnitAttr::get(&getContext()));
      storage.insert(storage.begin(), *dp);
    } else if (shardOptimizer && !dp) {
      emitWarning(UnknownLoc::get(&getContext()),
                  "the mesh has no 'dp', so --shard-optimizer splits nothing")
              .attachNote()
          << "add an axis such as dp=2 to --mesh; 'fsdp' splits the optimizer's state anyway";
    }
    if (!storage.empty())
      storeSharded(model, layouts, storage, *frozen);
    return success();
  }
};

} // namespace
} // namespace kerf
