#include "OwnLoss.h"

#include "BackwardSlice.h"
#include "Signature.h"

#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Runtime/Program.h"

#include "mlir/IR/IRMapping.h"

namespace kerf {

using enum Function;

/// What a mean divides by, such as the number of labels that count, is needed by the first
/// microbatch already. So each total that needs no weight is taken first, from the whole batch.
static void hoistTotals(func::FuncOp model) {
  DenseSet<Value> late, ofBatch;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isInput())
      ofBatch.insert(tensor.value());
    else if (tensor.isWeight())
      late.insert(tensor.value());
  SmallVector<Value> totals;
  SmallVector<Operation *> early;
  for (Operation &op : model.front().without_terminator()) {
    for (DenseSet<Value> *set : {&late, &ofBatch})
      if (llvm::any_of(op.getOperands(), [&](Value operand) { return set->contains(operand); }))
        set->insert_range(op.getResults());
    if (op.getNumResults() == 0 || late.contains(op.getResult(0)))
      continue;
    early.push_back(&op);
    if (auto total = dyn_cast<ReduceOp>(op);
        total && typeOf(total).getNumElements() == 1 && ofBatch.contains(total))
      totals.push_back(total);
  }

  const DenseSet<Value> needed = backwardSlice(model, totals);
  auto isNeeded = [&](Operation *op) { return givesAnyOf(*op, needed); };
  auto builder = OpBuilder::atBlockBegin(&model.front());
  const Location location = locationIn(model.getContext(), StepPhase::Loss);
  IRMapping whole;
  for (Value input : model.getArguments())
    if (needed.contains(input) && ofBatch.contains(input))
      whole.map(input, FenceOp::create(builder, location, input));
  for (Operation *op : llvm::make_filter_range(early, isNeeded))
    setScope(builder.clone(*op, whole), OpScope(model.getContext(), StepPhase::Loss));
  for (Value total : totals)
    total.replaceAllUsesWith(FenceOp::create(builder, location, whole.lookup(total)));
}

/// The gradient of a lookup is scattered into a whole tensor, but that of a choice fuses with the
/// softmax's.
///
///   x[label]   =>   sum(select(class == label, x, 0))
static void selectLabels(func::FuncOp model) {
  for (GatherOp op : model.getOps<GatherOp>()) {
    const Subscripts spec = Subscripts::parse(op.getSpec());
    Value table = op.getTable();
    if (op.getIndices().size() != 1 || !isa<FloatType>(elementTypeOf(op)))
      continue;
    std::string rows = spec.tensors[0];
    const size_t classes = rows.find_first_not_of(spec.result());
    if (classes == std::string::npos ||
        !std::ranges::is_permutation(rows.erase(classes, 1), spec.result()) ||
        !std::ranges::is_permutation(rows, spec.tensors[1]))
      continue;
    OpBuilder builder(op);
    TensorBuilder b(builder, op.getLoc());
    Value label = b.rearrange(b.cast(op.getIndices()[0], builder.getI64Type()), spec.tensors[1],
                              spec.tensors[0], shapeOf(table));
    Value isLabel = b.apply(Eq, {b.iota(shapeOf(table), classes), label});
    Value picked =
        b.reduce(Reduction::Sum, b.apply(Select, {isLabel, table, b.splatLike(0, table)}), classes);
    op.replaceAllUsesWith(b.rearrange(picked, rows, spec.result(), shapeOf(op)));
  }
}

void prepareOwnLoss(func::FuncOp model) {
  hoistTotals(model);
  selectLabels(model);
}

void returnOwnLoss(func::FuncOp model) {
  SmallVector<std::pair<std::string, Value>> scalars;
  for (unsigned index : llvm::seq(model.getNumResults()))
    if (NamedTensor output = NamedTensor::result(model, index);
        llvm::product_of(output.view().getShape(), int64_t(1)) == 1 &&
        !output.name().starts_with(updatePrefix))
      scalars.emplace_back(index == 0 ? "loss" : rt::metricPrefix + output.name(), output.value());

  OpBuilder builder(model.front().getTerminator());
  TensorBuilder b(builder, locationIn(model.getContext(), StepPhase::Loss));
  SignatureExtender signature(model);
  signature.removeResults();
  for (const auto &[name, value] : scalars)
    signature.addResult(b.cast(b.reshape(value, {}), builder.getF32Type()),
                        {{attr::output, builder.getStringAttr(name)}});
}

} // namespace kerf
