// Afterwards no op or attribute of Shardy's is left. The module has a mesh, its arguments and
// results have layouts, and the body has constraints, with each manual region inlined as Batch.h
// describes.
//
//   %y = sdy.sharding_constraint %x <@mesh, [{"a"}, {?}]>   =>   dist.constraint %x to [a, _] open
//   [1]

#include "Collectives.h"
#include "ForeignPasses.h"
#include "ImpliedConstraints.h"
#include "ManualRegion.h"
#include "ModelPass.h"

#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_CONVERTSHARDYPASS
#include "kerf/Passes/ForeignPasses.h.inc"

namespace {

using namespace foreign;

bool isShardys(Operation *op) { return op->getName().getDialectNamespace() == "sdy"; }

class Converter {
public:
  Converter(func::FuncOp model, Meshes &meshes)
      : model(model), meshes(meshes), layouts(model), outside{&meshes.main()} {}

  LogicalResult run() {
    if (failed(convert(model.front(), outside)))
      return failure();
    SignatureEditor editor(model);
    for (NamedTensor tensor : NamedTensor::all(model))
      if (Status status = bind(tensor, editor); !status.ok())
        return emitError(
            tensor.value().getLoc(),
            Error{"in the sharding of " + quote(tensor.name()) + ": " + status.error().message,
                  status.error().remedy});
    return success();
  }

private:
  /// A file holds the whole of an unreduced tensor, so such axes are replicated.
  Status bind(NamedTensor tensor, SignatureEditor &editor) {
    const Attribute attribute = tensor.get(shardingName);
    editor.set(tensor.position(), shardingName, {});
    Value value = tensor.value();
    if (!attribute || !hasElements(value))
      return {};
    KERF_LET(sharding, meshes.sharding(attribute, rankOf(value)));
    if (!sharding.mesh)
      return {};
    const auto seed = dist::SeedAttr::get(model.getContext(), SeedKind::Sharding);
    const bool isPlain = sharding.open.empty() && sharding.priorities.empty();
    if (isPlain || !tensor.isOutput()) {
      Layout layout;
      for (auto [size, axes] : llvm::zip_equal(shapeOf(value), sharding.layout.dims))
        layout.dims.push_back(joinParts(size, sharding.mesh->translate(axes)));
      editor.set(tensor.position(), attr::layout, layouts.toAttr(layout));
      editor.set(tensor.position(), attr::seed, seed);
    }
    if (isPlain) {
      editor.set(tensor.position(), attr::fixed, UnitAttr::get(model.getContext()));
      return {};
    }

    // Propagation reaches an argument only through its readers, so one constraint speaks for it.
    Operation *terminator = model.front().getTerminator();
    BatchBuilder builder(tensor.isOutput() ? terminator : &model.front().front(), outside, layouts);
    KERF_LET(held, builder.constrain({value, {}}, sharding, seed));
    if (tensor.isOutput())
      terminator->setOperand(tensor.position() - model.getNumArguments(), held.value);
    else
      value.replaceAllUsesExcept(held.value, held.value.getDefiningOp());
    return {};
  }

  LogicalResult convert(Block &block, const ManualAxes &manual) {
    // Converting an op may add others after it.
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::drop_end(block)))) {
      const bool isForeign = isShardys(op) || speaksOfDevices(op);
      if (!isForeign && manual.parts.empty())
        continue;
      const Location location = op->getLoc();
      if (op->getName().getStringRef() == "sdy.manual_computation") {
        if (failed(inlineRegion(op, manual)))
          return failure();
      } else {
        BatchBuilder builder(op, manual, layouts);
        const Status status = !isForeign      ? batchOp(op, builder, batches)
                              : isShardys(op) ? convertAnnotation(op, builder)
                                              : convertCollective(op, builder, batches);
        if (!status.ok())
          return emitError(location, status.error());
      }
      if (isForeign && !op->use_empty())
        return emitError(location, Error{quote(op->getName().getStringRef()) +
                                         " gives something other than a tensor with elements"});
      if (isForeign)
        op->erase();
    }
    return success();
  }

  Status convertAnnotation(Operation *op, BatchBuilder &builder) {
    const StringRef name = op->getName().stripDialect();
    if (name == "sharding_group" && op->getNumOperands() == 1)
      return joinGroup(op, builder);
    // On whole tensors, Shardy's own collectives only change a sharding too.
    const Attribute attribute =
        op->getAttr(op->hasAttr("out_sharding") ? "out_sharding" : "sharding");
    if (op->getNumOperands() != 1 || op->getNumResults() != 1 || !hasElements(op->getOperand(0)) ||
        !(attribute || name == "data_flow_edge" || name == "propagation_barrier"))
      return Error{"kerf cannot read " + quote(op->getName().getStringRef()) + " in this form",
                   "give kerf the module as JAX lowers it, before Shardy's passes"};
    Batch x = batches.of(op->getOperand(0));
    if (name == "propagation_barrier" && layouts.mesh().numRanks() > 1) {
      Axes all;
      for (unsigned index : llvm::seq(builder.mesh.numAxes()))
        all.push_back(builder.mesh.axis(index));
      x = builder.pin(x, seedFor(op, "propagation barrier"), all);
    }
    if (attribute) {
      KERF_LET(sharding, meshes.sharding(attribute, std::ssize(x.localShape())));
      const bool saysNothing = sharding.open.size() == x.localShape().size() &&
                               !sharding.layout.isSplit() && sharding.replicated.empty();
      // A constraint would complete the sum that an unreduced sharding asks to keep pending.
      if (sharding.mesh && !saysNothing && sharding.layout.pending.empty()) {
        KERF_LET(held, builder.constrain(x, sharding));
        x = held;
      }
    }
    return batches.replace(op->getResult(0), x);
  }

  /// An op on two members makes propagation treat them alike. Only a constraint reads it, so it is
  /// never computed.
  Status joinGroup(Operation *op, BatchBuilder &builder) {
    if (!hasElements(op->getOperand(0)))
      return {};
    const Batch member = batches.of(op->getOperand(0));
    auto [entry, isFirst] = groups.try_emplace(op->getAttr("group_id"), member);
    Batch earlier = std::exchange(entry->second, member);
    if (isFirst || layouts.mesh().numRanks() == 1)
      return {};
    if (earlier.localShape() != member.localShape() ||
        !earlier.value.getParentBlock()->findAncestorOpInBlock(*op))
      return Error{"the values of a sharding group need one shape, and to be in one region"};
    const Axes axes = unionOf(earlier.axes, member.axes);
    auto flags = [&](const Batch &x) {
      return builder.b.cast(builder.arrange(x, axes).value, builder.ops.getI1Type());
    };
    builder.pin({builder.b.apply(Function::Xor, {flags(earlier), flags(member)}), axes},
                seedFor(op, "sharding group"));
    return {};
  }

  LogicalResult inlineRegion(Operation *op, const ManualAxes &outer) {
    ManualRegion region(op, batches, layouts);
    Status status = region.enter(outer, meshes);
    if (status.ok() && failed(convert(op->getRegion(0).front(), region.axes())))
      return failure();
    if (status.ok())
      status = region.leave();
    return status.ok() ? success() : emitError(op->getLoc(), status.error());
  }

  func::FuncOp model;
  Meshes &meshes;
  const LayoutTable layouts;
  const ManualAxes outside;
  Batches batches;
  DenseMap<Attribute, Batch> groups; ///< The latest member of each.
};

struct ConvertShardy : impl::ConvertShardyPassBase<ConvertShardy> {
  void runOnOperation() override {
    auto model = getOperation().lookupSymbol<func::FuncOp>("main");
    if (model && model.getBody().hasOneBlock() && failed(convert(model)))
      signalPassFailure();
  }

  LogicalResult convert(func::FuncOp model) {
    ModuleOp module = getOperation();
    SetVector<Attribute> shardings;
    for (NamedTensor tensor : NamedTensor::all(model))
      if (Attribute sharding = tensor.get(shardingName))
        shardings.insert(sharding);
    bool isAnnotated = !shardings.empty();
    Location place = module.getLoc();
    module.walk([&](Operation *op) {
      if (!isShardys(op) && !speaksOfDevices(op))
        return;
      if (!std::exchange(isAnnotated, true) || op->getParentOp() == module)
        place = op->getLoc();
      for (StringRef name : {"sharding", "out_sharding", "in_shardings", "out_shardings"})
        if (Attribute sharding = op->getAttr(name))
          shardings.insert(sharding);
    });
    if (!isAnnotated)
      return success();

    Meshes meshes;
    if (Status status = meshes.read(module, shardings.getArrayRef()); !status.ok())
      return emitError(place, status.error());
    if (const Mesh &mesh = meshes.main().mesh; mesh.numAxes() > 0) {
      const Attribute given = LayoutTable::toAttr(&getContext(), mesh);
      if (Attribute own = module->getAttr(attr::mesh); own && own != given)
        return emitError(place,
                         Error{"the module's 'dist.mesh' is not its 'sdy.mesh', " + mesh.str(),
                               "remove one of them"});
      module->setAttr(attr::mesh, given);
    }
    if (failed(Converter(model, meshes).run()))
      return failure();
    for (Operation &op : llvm::make_early_inc_range(module.getOps()))
      if (isShardys(&op))
        op.erase();
    if (meshes.main().mesh.numAxes() > 0)
      dropImpliedConstraints(model);
    return success();
  }
};

} // namespace
} // namespace kerf
