#include "Decomposition.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

LogicalResult replaceChecked(Operation *op, Value replacement, StringRef hook) {
  if (op->getNumResults() != 1)
    return op->emitOpError() << "has " << op->getNumResults() << " results, but its '" << hook
                             << "' can build only one";
  Value result = op->getResult(0);
  if (!replacement || replacement == result)
    return op->emitOpError() << "builds nothing in its '" << hook << "'";
  if (replacement.getType() != result.getType())
    return op->emitOpError() << "gives a " << result.getType() << ", but its '" << hook
                             << "' builds a " << replacement.getType();
  result.replaceAllUsesWith(replacement);
  op->erase();
  return success();
}

/// Visits the ops from `first` up to `end`, which lie inside `depth` decompositions.
static LogicalResult decomposeRange(Operation *first, Operation *end, unsigned depth,
                                    function_ref<bool(Operation *)> shouldDecompose) {
  constexpr unsigned maxDepth = 32;
  for (Operation *next = first; next != end;) {
    Operation *op = std::exchange(next, next->getNextNode());
    if (!shouldDecompose(op) || !isa<CompositeOpInterface>(op))
      continue;
    if (depth == maxDepth)
      return op->emitOpError("decomposes into itself without end");
    Block *block = op->getBlock();
    Operation *before = op->getPrevNode();
    auto firstBuilt = [&] { return before ? before->getNextNode() : &block->front(); };
    OpBuilder builder(op);
    Value replacement = cast<CompositeOpInterface>(op).decompose(builder);
    if (Attribute layout = op->getDiscardableAttr(attr::layout); layout && replacement)
      for (Operation *built = firstBuilt(); built != op; built = built->getNextNode())
        if (built->getNumResults() == 1 && built->getResult(0) == replacement)
          built->setDiscardableAttr(attr::layout, layout);
    if (failed(replaceChecked(op, replacement, "decompose")) ||
        failed(decomposeRange(firstBuilt(), next, depth + 1, shouldDecompose)))
      return failure();
  }
  return success();
}

LogicalResult decomposeWhere(func::FuncOp model, function_ref<bool(Operation *)> shouldDecompose) {
  return decomposeRange(&model.front().front(), model.front().getTerminator(), 0, shouldDecompose);
}

LogicalResult decomposeForTraining(func::FuncOp model) {
  DenseSet<Value> trained;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight())
      trained.insert(tensor.value());
  auto isTrained = [&](Value value) { return trained.contains(value); };
  return decomposeWhere(model, [&](Operation *op) {
    if (llvm::none_of(op->getOperands(), isTrained))
      return false;
    if (isa<CompositeOpInterface>(op))
      if (auto rule = dyn_cast<GradientOpInterface>(op); !rule || !rule.hasGradient(isTrained))
        return true;
    for (Value result : op->getResults())
      if (isa<FloatType>(elementTypeOf(result)))
        trained.insert(result);
    return false;
  });
}

} // namespace kerf
