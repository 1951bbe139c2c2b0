#include "Views.h"

#include "kerf/Dialect/Dist.h"

#include "mlir/IR/Matchers.h"

namespace kerf {

bool regroups(Operation *op) {
  auto realDims = [](Value value) {
    return llvm::filter_to_vector(shapeOf(value), [](int64_t size) { return size != 1; });
  };
  return isa<ReshapeOp>(op) && realDims(op->getOperand(0)) != realDims(op->getResult(0));
}

SmallVector<Operation *> readersOf(Value value) {
  SmallVector<Operation *> readers, users(value.getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (isView(user))
      llvm::append_range(users, user->getUsers());
    else
      readers.push_back(user);
  }
  return readers;
}

Views::Views(func::FuncOp model) : homes(placeOperands(model)), views(homes.ofParts) {
  for (Operation &op : model.front()) {
    // A copy that one task made would be one more value to keep for the next.
    if (isa<dist::SectionOp>(op)) {
      copies.clear();
      lastSection = &op;
    }
    for (OpOperand &operand : op.getOpOperands())
      if (!suits(operand))
        copy(operand);
    follow(&op);
  }
}

void Views::follow(Operation *op) {
  if (!isView(op))
    return;
  View input = of(op->getOperand(0));
  views[op->getResult(0)] = {input.base, *stridesThrough(op, input.strides)};
}

View Views::of(Value value) const {
  auto found = views.find(value);
  return found != views.end() ? found->second : View{value, Strides::rowMajor(shapeOf(value))};
}

bool Views::suits(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  View view = of(value);
  if (isView(op))
    return stridesThrough(op, view.strides).has_value();
  if (auto call = dyn_cast<LibraryCallOpInterface>(op))
    return call.takesView(operand, view);
  if (isInPlace(op) && definedBy(op->getResult(0), Function::Add))
    return view.strides.steps == Strides::rowMajor(shapeOf(value)).steps ||
           ArrayRef(view.strides.steps) == ArrayRef<int64_t>({0, 0, 1});
  bool isResult = op->hasTrait<OpTrait::IsTerminator>();
  if (!isResult && !isLibraryCall(op))
    return true;
  if (!fillsBuffer(value, view))
    return false;
  // An output needs a buffer of its own.
  return !isResult || (view.base.getDefiningOp() && !matchPattern(view.base, m_Constant()) &&
                       outputs.insert(view.base).second);
}

void Views::copy(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  OpBuilder builder(op);
  auto create = [&](Value input) { return createCopy(builder, input); };
  if (op->hasTrait<OpTrait::IsTerminator>()) {
    // What a task computes is there only while the task runs.
    if (Operation *source = value.getDefiningOp();
        source && lastSection && source->isBeforeInBlock(lastSection))
      builder.setInsertionPointAfter(source);
    return operand.set(create(value));
  }

  // The matmul before an addition reads the addend.
  if (isInPlace(op)) {
    builder.setInsertionPoint(op->getOperand(0).getDefiningOp());
    return operand.set(create(value));
  }
  if (auto call = dyn_cast<LibraryCallOpInterface>(op)) {
    Operation *before = op->getPrevNode();
    if (Value replacement = call.copyOperand(builder, operand)) {
      for (Operation *built = before ? before->getNextNode() : &op->getBlock()->front();
           built != op; built = built->getNextNode())
        follow(built);
      return operand.set(replacement);
    }
  }
  Value &known = copies[value];
  operand.set(known = known ? known : create(value));
}

} // namespace kerf
