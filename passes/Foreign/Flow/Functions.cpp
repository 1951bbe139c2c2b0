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

SmallVector<func::FuncOp> findUnreached(func::FuncOp model) {
  auto module = model->getParentOfType<ModuleOp>();
  const SymbolTable table(module);
  llvm::SetVector<Operation *> reached;
  reached.insert(model);
  for (size_t next = 0; next < reached.size(); ++next)
    forEachReference(reached[next], [&](FlatSymbolRefAttr name) {
      if (auto function = table.lookup<func::FuncOp>(name.getAttr()))
        reached.insert(function);
    });
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                [&](func::FuncOp function) { return !reached.contains(function); });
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
