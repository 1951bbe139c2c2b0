// Afterwards `@main` is the only function that runs. It has no calls, loops or branches, and all
// its sizes are fixed.
//
//   %r = scf.for %i = 0 to 2 iter_args(%h = %x) {        %0 = linalg.exp ins(%x)
//     %next = call @exp(%h)                         =>   %r = linalg.exp ins(%0)
//     scf.yield %next }

#include "FixedSizes.h"
#include "Flattener.h"
#include "ForeignPasses.h"
#include "Functions.h"

#include "mlir/IR/Verifier.h"

namespace kerf {
#define GEN_PASS_DEF_FLATTENPASS
#include "kerf/Passes/ForeignPasses.h.inc"

using namespace foreign;

static bool joinsAnEmptyPart(Operation *op) {
  return isNamed(op, "tensor.concat") && llvm::any_of(op->getOperands(), [](Value part) {
           return llvm::is_contained(shapeOf(part), 0);
         });
}

static bool hasOpenSizesIn(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return takesSizes(op) || joinsAnEmptyPart(op) ||
                       llvm::any_of(op->getResultTypes(), hasOpenSizes)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static bool hasControlFlow(func::FuncOp model) {
  return model
      ->walk([](Operation *op) {
        return calleeOf(op) || isLoop(op) || isBranch(op) || isNamed(op, "scf.execute_region")
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {

struct Flatten : impl::FlattenPassBase<Flatten> {
  void runOnOperation() override {
    func::FuncOp model = findMain(getOperation());
    if (!model)
      return;
    const bool wasOpen = hasOpenSizesIn(getOperation());
    if (!wasOpen && !hasControlFlow(model))
      return;
    const ScopeInheritance scopes(getOperation());
    if (failed(Flattener(model).run()))
      return signalPassFailure();
    for (func::FuncOp inlined : findUnreached(model))
      inlined.erase();
    // Sizes that were open may now disagree.
    if (wasOpen && failed(verify(model)))
      signalPassFailure();
  }
};

} // namespace
} // namespace kerf
