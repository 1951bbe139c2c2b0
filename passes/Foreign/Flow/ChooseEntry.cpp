// Afterwards the function to compile is `@main`, and every other function with a body is one that
// it reaches. No function is left to run whole beside a partitioned one.

#include "ForeignPasses.h"
#include "Functions.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_CHOOSEENTRYPASS
#include "kerf/Passes/ForeignPasses.h.inc"

/// On a function that was renamed, so that the same options apply to the result again.
constexpr StringLiteral formerName = "former_name";

static std::vector<std::string> namesOf(ArrayRef<func::FuncOp> functions) {
  std::vector<std::string> names;
  for (func::FuncOp function : functions)
    names.push_back(function.getName().str());
  return names;
}

static Result<func::FuncOp> findEntry(ArrayRef<func::FuncOp> functions, StringRef wanted) {
  wanted.consume_front("@");
  for (func::FuncOp function : functions) {
    auto former = function->getAttrOfType<StringAttr>(formerName);
    if (function.getName() == (wanted.empty() ? "main" : wanted) || (former && former == wanted))
      return function;
  }
  if (!wanted.empty())
    return Error{"--entry is " + quote(wanted) +
                     ", but the module has no such function with a body",
                 suggestName(wanted, namesOf(functions), "functions")};
  auto offered = llvm::filter_to_vector(functions, [](func::FuncOp own) { return own.isPublic(); });
  if (offered.empty())
    offered.assign(functions);
  if (offered.size() == 1)
    return offered[0];
  return Error{"the module has no function @main, and several that could be the model",
               "choose one of " + quoteAll(namesOf(offered)) + " with --entry"};
}

namespace {

struct ChooseEntry : impl::ChooseEntryPassBase<ChooseEntry> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                            [](func::FuncOp own) { return !own.isExternal(); });
    // What is no model, or no longer one, gets its error from the pass that needs a model.
    if (functions.empty() || functions[0]->hasAttr(attr::rank))
      return;
    Result<func::FuncOp> found = findEntry(functions, entry);
    if (!found.ok()) {
      (void)emitError(module.getLoc(), found.error());
      return signalPassFailure();
    }
    if (functions.size() > 1)
      removeOthers(*found);
    if (found->getName() != "main")
      makeMain(*found);
  }

  void removeOthers(func::FuncOp model) {
    for (func::FuncOp function : foreign::findUnreached(model)) {
      if (function.isPublic() && entry.empty())
        (void)reportAs(emitWarning(function.getLoc()),
                       {"the function " + quote(function.getName()) + " is left out, because " +
                            quote(model.getName()) + " does not call it",
                        "kerf compiles one function at a time; choose it with --entry"});
      function.erase();
    }
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (function != model)
        function.setPrivate();
  }

  void makeMain(func::FuncOp model) {
    const StringAttr main = StringAttr::get(&getContext(), "main"), own = model.getNameAttr();
    // What has the name now is called by the model, so the two trade names.
    if (Operation *holder = getOperation().lookupSymbol(main))
      SymbolTable::setSymbolName(holder, own);
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](FlatSymbolRefAttr name) {
      const StringAttr old = name.getAttr();
      return std::pair(FlatSymbolRefAttr::get(old == main  ? own
                                              : old == own ? main
                                                           : old),
                       WalkResult::skip());
    });
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      replacer.recursivelyReplaceElementsIn(function);
    model.setName(main);
    model.setPublic();
    model->setAttr(formerName, own);
  }
};

} // namespace
} // namespace kerf
