// Afterwards the only StableHLO ops are the collectives, and every tensor has elements of a type
// that kerf computes with.
//
//   %m = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
//   %k = stablehlo.broadcast_in_dim %m, dims = [0]        : tensor<8x1xf32>
//   %b = stablehlo.broadcast_in_dim %k, dims = [0, 1]     : tensor<8x16xf32>
//   =>
//   %m = kerf.reduce sum %x dims [1]
//   %b = kerf.broadcast %m dims [0]
//
// Ops are known by their names and attributes alone, so the real dialects do as well as stand-ins.

#include "Conversion.h"
#include "ForeignPasses.h"
#include "LostGradients.h"

#include "kerf/Dialect/Scope.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf {
#define GEN_PASS_DEF_CONVERTSTABLEHLOPASS
#include "kerf/Passes/ForeignPasses.h.inc"

static bool hasWork(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return false;
  auto isForeign = [](Type type) {
    const Type element = getElementTypeOrSelf(type);
    return element.isUnsignedInteger() || isa<ComplexType>(element);
  };
  // A function that only returns its arguments shows its origin by their types alone.
  if (function.front().getOperations().size() == 1)
    return llvm::any_of(function.getArgumentTypes(), isForeign);
  return function
      ->walk([](Operation *op) {
        const bool isFound =
            !hlo::shortName(op).empty() || op->getName().getDialectNamespace() == "sdy";
        return isFound ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {

struct ConvertStableHlo : impl::ConvertStableHloPassBase<ConvertStableHlo> {
  void runOnOperation() override {
    const auto functions = llvm::filter_to_vector(getOperation().getOps<func::FuncOp>(), hasWork);
    if (functions.empty())
      return markAllAnalysesPreserved();
    const ScopeInheritance scopes(getOperation());
    for (func::FuncOp function : functions) {
      if (failed(hlo::Conversion(function).run()))
        return signalPassFailure();
      foreign::detachEstimators(function);
    }
  }
};

} // namespace
} // namespace kerf
