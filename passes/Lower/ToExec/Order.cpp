#include "Order.h"

#include "InPlace.h"
#include "Views.h"

#include "kerf/Dialect/Model.h"

namespace kerf {

Order::Order(func::FuncOp model) {
  Place place{};
  places.reserve(model.front().getOperations().size());
  for (Operation &op : model.front()) {
    ++place.position;
    place.section += isa<dist::SectionOp>(op);
    places[&op] = place;
    place.matmuls += isa<EinsumOp>(op);
  }
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isOutput() && tensor.get(attr::update))
      updates.insert(beforeReshapes(tensor.value()).getDefiningOp());
}

bool Order::hoist(ArrayRef<Value> values, Operation *anchor) {
  constexpr size_t maxOps = 128;
  llvm::SmallSetVector<Operation *, 16> late;
  auto add = [&](ValueRange needed) {
    for (Value value : needed)
      if (Operation *op = value.getDefiningOp(); op && !isBefore(op, anchor))
        late.insert(op);
  };
  add(values);
  for (size_t next = 0; next < late.size(); ++next) {
    Operation *op = late[next];
    if (next == maxOps || isLibraryCall(op) || isUpdate(op) || isa<dist::AccumulateOp>(op) ||
        sectionOf(op) != sectionOf(anchor))
      return false;
    add(op->getOperands());
  }
  auto ops = late.takeVector();
  llvm::sort(ops, [&](Operation *a, Operation *b) { return isBefore(a, b); });
  for (Operation *op : ops) {
    op->moveBefore(anchor);
    places[op].position = 0;
  }
  return true;
}

} // namespace kerf
