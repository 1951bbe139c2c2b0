#include "Functions.h"

#include "kerf/Dialect/Dist.h"

#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/InliningUtils.h"

namespace kerf::foreign {

func::FuncOp findMain(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  return main && main.getBody().hasOneBlock() ? main : nullptr;
}

FlatSymbolRefAttr calleeOf(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCalleeAttr();
  if (op->getName().getStringRef() == "stablehlo.composite")
    return op->getAttrOfType<FlatSymbolRefAttr>("decomposition");
  return nullptr;
}

void forEachReference(Operation *function, function_ref<void(FlatSymbolRefAttr)> visit) {
  function->walk([&](Operation *op) {
    if (FlatSymbolRefAttr callee = calleeOf(op))
      visit(callee);
    else if (auto constant = dyn_cast<func::ConstantOp>(op))
      visit(constant.getValueAttr());
    else if (op->getName().getStringRef() == "stablehlo.custom_call")
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) { visit(name); });
  });
}

namespace {

/// No op of these dialects depends on the function that it is in.
struct InlinesAnything : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
};

} // namespace

void registerControlFlow(DialectRegistry &registry) {
  registry.insert<scf::SCFDialect>();
  func::registerInlinerExtension(registry);
  registry.addExtension(
      +[](MLIRContext *, KerfDialect *dialect) { dialect->addInterfaces<InlinesAnything>(); });
  registry.addExtension(+[](MLIRContext *, dist::DistDialect *dialect) {
    dialect->addInterfaces<InlinesAnything>();
  });
}

} // namespace kerf::foreign
