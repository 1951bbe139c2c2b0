// Afterwards no two ops compute the same value, even if they are in different scopes.

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Passes/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

namespace kerf {
#define GEN_PASS_DEF_CSEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// Holds the ops' scopes for as long as it lives, since upstream's CSE compares all attributes.
class HiddenScopes : public RewriterBase::Listener {
public:
  explicit HiddenScopes(ModuleOp module) : module(module) {
    const auto name = StringAttr::get(module.getContext(), attr::scope);
    module.walk([&](Operation *op) {
      if (Attribute scope = op->removeDiscardableAttr(name))
        scopes[op] = OpScope(scope);
    });
  }
  HiddenScopes(const HiddenScopes &) = delete;

  ~HiddenScopes() override {
    module.walk([&](Operation *op) {
      if (auto known = scopes.find(op); known != scopes.end())
        setScope(op, known->second);
    });
  }

  void notifyOperationReplaced(Operation *op, Operation *kept) override {
    if (const OpScope scope = scopes.lookup(op); !scope.isRoot())
      scopes.try_emplace(kept, scope);
  }

private:
  ModuleOp module;
  DenseMap<Operation *, OpScope> scopes;
};

struct Cse : impl::CsePassBase<Cse> {
  void runOnOperation() override {
    recordScopes(getOperation());
    HiddenScopes scopes(getOperation());
    IRRewriter rewriter(&getContext(), &scopes);
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(), getOperation());
  }
};

} // namespace
} // namespace kerf
