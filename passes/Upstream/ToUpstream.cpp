// Afterwards the module holds no op or attribute of kerf's dialects. What the signature said in
// those, it says in builtin attributes:
//
//   {kerf.param = "w", dist.layout = #dist.layout<[tp, _]>}
//   => {model.param = "w", model.layout = [[{axis = "tp", size = 2, stride = 1}], []]}

#include "Export.h"
#include "ModelPass.h"
#include "Raising.h"
#include "UpstreamPasses.h"
#include "Verifiers.h"

#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_TOUPSTREAMPASS
#include "kerf/Passes/UpstreamPasses.h.inc"

/// Of the `model.` attributes.
constexpr int64_t exportFunctionVersion = 1;

static bool isOurs(Dialect *dialect) {
  return isa_and_nonnull<KerfDialect, dist::DistDialect>(dialect);
}

static Attribute describe(Builder &b, ViewAttr view) {
  auto entry = [&](StringRef name, ArrayRef<int64_t> numbers) {
    return b.getNamedAttr(name, b.getI64ArrayAttr(numbers));
  };
  return b.getDictionaryAttr({entry("shape", view.getShape()), entry("start", view.getStart()),
                              entry("dims", view.getDims()), entry("steps", view.getSteps())});
}

static Attribute describe(Builder &b, const Layout &layout, const Mesh &mesh) {
  auto describeAxis = [&](Axis axis) -> Attribute {
    return b.getDictionaryAttr(
        {b.getNamedAttr("axis", b.getStringAttr(mesh.names()[axis.index])),
         b.getNamedAttr("size", b.getI64IntegerAttr(axis.size)),
         b.getNamedAttr("stride", b.getI64IntegerAttr(mesh.rankStride(axis)))});
  };
  return b.getArrayAttr(llvm::map_to_vector(layout.dims, [&](const Axes &axes) -> Attribute {
    return b.getArrayAttr(llvm::map_to_vector(axes, describeAxis));
  }));
}

/// Other dialects' attributes stay, and the partitioner's notes to itself go.
static DictionaryAttr translate(DictionaryAttr attributes, const LayoutTable &layouts) {
  Builder b(attributes.getContext());
  NamedAttrList translated;
  for (NamedAttribute attribute : attributes) {
    StringRef name = attribute.getName();
    Attribute value = attribute.getValue();
    if (!isOurs(attribute.getNameDialect())) {
      translated.append(attribute);
      continue;
    }
    if (auto view = dyn_cast<ViewAttr>(value))
      value = describe(b, view);
    else if (auto layout = dyn_cast<dist::LayoutAttr>(value))
      value = describe(b, layouts.fromAttr(layout), layouts.mesh());
    else if (name == attr::shape)
      value = b.getI64ArrayAttr(cast<DenseI64ArrayAttr>(value));
    else if (name == attr::mesh)
      value = b.getStrArrayAttr(llvm::to_vector_of<StringRef>(layouts.mesh().names()));
    else if (!isa<KerfDialect>(attribute.getNameDialect()))
      continue;
    translated.append(("model." + name.split('.').second).str(), value);
  }
  return translated.getDictionary(b.getContext());
}

static void translateAttributes(func::FuncOp model) {
  Operation *module = model->getParentOp();
  LayoutTable layouts(model);
  SmallVector<DictionaryAttr> arguments, results;
  model.getAllArgAttrs(arguments);
  model.getAllResultAttrs(results);
  for (DictionaryAttr &attributes : llvm::concat<DictionaryAttr>(arguments, results))
    attributes = translate(attributes, layouts);
  model.setAllArgAttrs(arguments);
  model.setAllResultAttrs(results);
  model->setDiscardableAttrs(translate(model->getDiscardableAttrDictionary(), layouts));
  module->setDiscardableAttrs(translate(module->getDiscardableAttrDictionary(), layouts));
  module->setDiscardableAttr("model.version",
                             Builder(module).getI64IntegerAttr(exportFunctionVersion));
}

static LogicalResult checkIsOneFunction(func::FuncOp model) {
  LayoutTable layouts(model);
  if (layouts.stageAxis())
    return emitError(
        model.getLoc(),
        Error{"a pipeline has no upstream form: its ranks run different programs, on a "
              "schedule",
              "use a mesh without 'pp'"});
  if (layouts.timeAxis())
    return emitError(model.getLoc(),
                     Error{"a loop over microbatches has no upstream form", "use microbatches=1"});
  return success();
}

static void lowerOurOps(func::FuncOp model, ShardWriter &collectives) {
  // Users go first, so that they can read through a splat or a broadcast.
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(model.front())))) {
    if (!isOurs(op->getDialect()) || op->use_empty()) {
      if (isOpTriviallyDead(op))
        op->erase();
      continue;
    }
    ScalarBuilder b(op->getLoc(), op);
    Value result =
        isa<KerfDialect>(op->getDialect()) ? lowerToLinalg(b, op) : collectives.lower(b, op);
    if (!result)
      continue;
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
  eraseDeadOps(model);
}

namespace {

struct ToUpstream : impl::ToUpstreamPassBase<ToUpstream> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<KerfDialect, dist::DistDialect>();
    insertExportDialects(registry);
    if (!mpi.empty())
      insertMpiDialects(registry);
  }

  void runOnOperation() override {
    if (auto model = getOperation().lookupSymbol<func::FuncOp>("main");
        model && model.getBody().hasOneBlock())
      sinkConstants(model);
    SmallVector<func::FuncOp> found = getModelAt(getOperation(), IrForm::Local, getArgument());
    if (found.empty() || failed(checkIsOneFunction(found[0])) || failed(verifyPadding(found[0])) ||
        failed(exportFunction(found[0])))
      signalPassFailure();
  }

  LogicalResult exportFunction(func::FuncOp model) {
    // A soft cap is part of what its op computes, and goes with that op.
    for (Operation &op : model.front())
      for (NamedAttribute attribute : llvm::to_vector(op.getDiscardableAttrs()))
        if (isOurs(attribute.getNameDialect()) && attribute.getName() != "kerf.soft_cap")
          op.removeDiscardableAttr(attribute.getName());
    decomposeForExport(model);

    ShardWriter collectives(model);
    lowerOurOps(model, collectives);
    if (!mpi.empty()) {
      if (failed(rewriteShardAsMpi(model, mpi)))
        return failure();
      lowerOurOps(model, collectives);
    }

    WalkResult left = getOperation().walk([](Operation *op) -> WalkResult {
      if (!isOurs(op->getDialect()))
        return success();
      return emitError(op->getLoc(),
                       Error{quote(op->getName().getStringRef()) + " has no upstream form here",
                             "only the ops directly in @main, of a model without stages, have one, "
                             "and a new op needs ExportOpInterface"});
    });
    if (left.wasInterrupted())
      return failure();
    translateAttributes(model);
    return success();
  }
};

} // namespace
} // namespace kerf
