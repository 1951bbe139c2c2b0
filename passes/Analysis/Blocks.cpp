#include "Blocks.h"

#include "ModuleTree.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Scope.h"

namespace kerf {

/// Bounds the depth of a walk through one block.
constexpr int64_t maxOpsInBlock = 2048;

Blocks::Blocks(func::FuncOp model) {
  SmallVector<ModuleTree::Read> reads;
  for (Operation &op : model.front())
    for (Value operand : op.getOperands())
      if (std::optional<NamedTensor> tensor = NamedTensor::of(operand);
          tensor && tensor->isWeight())
        reads.push_back({scopeOf(&op).path(), operand});
  const ModuleTree modules(reads);

  // A block is named by its phase and, within the model, by its module.
  using Name = std::pair<StepPhase, StringRef>;
  DenseSet<Value> constants = findConstants(model), weightValues = findWeightValues(model);
  Name current{StepPhase::Model, ""};
  int64_t size = 0;
  for (Operation &op : model.front()) {
    const OpScope scope = scopeOf(&op);
    std::optional<Name> block;
    if (scope.phase() != StepPhase::Model)
      block = {scope.phase(), ""};
    else if (std::optional<StringRef> module = modules.blockAround(scope.path()))
      block = {StepPhase::Model, *module};
    // Equal constants and broadcasts are merged, and keep the first one's scope, so it says
    // nothing.
    if (op.getNumResults() == 0 || constants.contains(op.getResult(0)) ||
        (isa<BroadcastOp>(op) && !weightValues.contains(op.getResult(0))))
      block.reset();
    // A transfer has the scope of what it hands on. No block reaches across it.
    const bool beginsStage = isa<dist::TransferOp>(op);
    if (beginsStage)
      block.reset();
    if (locations.empty() || beginsStage || block.value_or(current) != current ||
        ++size == maxOpsInBlock) {
      current = block.value_or(current);
      locations.push_back(current.first == StepPhase::Model
                              ? locationIn(model.getContext(), current.second)
                              : locationIn(model.getContext(), current.first));
      size = 0;
    }
    blockOf[&op] = locations.size() - 1;
  }
}

Value moveInBucket(OpBuilder &builder, const Blocks &blocks, int64_t block, Traffic traffic,
                   Value input, Attribute layout) {
  auto bucket = dist::BucketOp::create(builder, blocks.locationOf(block), input.getType(), input,
                                       block, traffic);
  bucket->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  bucket->setDiscardableAttr(attr::layout, layout);
  return bucket;
}

} // namespace kerf
