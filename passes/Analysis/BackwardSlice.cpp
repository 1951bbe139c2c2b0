#include "BackwardSlice.h"

namespace kerf {

bool givesAnyOf(Operation &op, const DenseSet<Value> &values) {
  return llvm::any_of(op.getResults(), [&](Value result) { return values.contains(result); });
}

DenseSet<Value> backwardSlice(func::FuncOp model, ValueRange wanted) {
  DenseSet<Value> needed(llvm::from_range, wanted);
  for (Operation &op : llvm::reverse(model.front()))
    if (givesAnyOf(op, needed))
      needed.insert_range(op.getOperands());
  return needed;
}

DenseSet<Value> findForwardValues(func::FuncOp model, bool trains) {
  return backwardSlice(
      model, model.front().getTerminator()->getOperands().take_front(trains ? 1 : SIZE_MAX));
}

DenseSet<Value> backwardSliceOfGradients(func::FuncOp model) {
  SmallVector<Value> gradients;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.get(attr::gradient))
      gradients.push_back(tensor.value());
  return backwardSlice(model, gradients);
}

} // namespace kerf
