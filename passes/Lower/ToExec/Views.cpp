#include "Views.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Subscripts.h"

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

Value createCopy(OpBuilder &builder, Value value) {
  return ElementwiseOp::create(builder, value.getLoc(), value.getType(), Function::Cast, value);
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
    if (isView(&op)) {
      View input = of(op.getOperand(0));
      views[op.getResult(0)] = {input.base, *stridesThrough(&op, input.strides)};
    }
  }
}

View Views::of(Value value) const {
  auto found = views.find(value);
  return found != views.end() ? found->second : View{value, Strides::rowMajor(shapeOf(value))};
}

static bool isMatrix(ArrayRef<int64_t> shape, ArrayRef<int64_t> steps) {
  auto runsAlong = [&](unsigned minor, unsigned major) {
    return (shape[minor] == 1 || steps[minor] == 1) &&
           (shape[major] == 1 || steps[major] >= shape[minor]);
  };
  return runsAlong(2, 1) || runsAlong(1, 2);
}

bool Views::suits(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value value = operand.get();
  View view = of(value);
  if (isa<ReshapeOp>(op))
    return stridesThrough(op, view.strides).has_value();
  if (isa<EinsumOp>(op))
    return isMatrix(shapeOf(value), view.strides.steps);
  if (auto attention = dyn_cast<AttentionOp>(op);
      attention && value != attention.getFirstPosition()) {
    std::string letters =
        Subscripts::parse(attention.getSpec()).tensors[operand.getOperandNumber()];
    size_t dim = letters.find_first_of("de");
    return dim == std::string::npos || shapeOf(value)[dim] == 1 || view.strides.steps[dim] == 1;
  }
  if (auto gradient = dyn_cast<AttentionGradOp>(op))
    return value == gradient.getMask() || value == gradient.getRowState() ||
           shapeOf(value).back() == 1 || view.strides.steps.back() == 1;
  if (isInPlace(op) && definedBy(op->getResult(0), Function::Add))
    return view.strides.steps == Strides::rowMajor(shapeOf(value)).steps ||
           ArrayRef(view.strides.steps) == ArrayRef<int64_t>({0, 0, 1});
  bool isResult = op->hasTrait<OpTrait::IsTerminator>();
  if (!isResult && !isLibraryCall(op))
    return true;
  if (view.strides != Strides::rowMajor(shapeOf(value)) || bytesOf(view.base) != bytesOf(value))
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

  // The product before an addition reads the addend.
  if (isInPlace(op)) {
    builder.setInsertionPoint(op->getOperand(0).getDefiningOp());
    return operand.set(create(value));
  }
  // Queries that share a key still do after it is copied.
  if (auto shared = value.getDefiningOp<BroadcastOp>();
      shared && isa<AttentionGradOp>(op) && rankOf(shared.getInput()) > 0 &&
      shapeOf(shared.getInput()).back() == shapeOf(value).back() &&
      shared.getDims().back() == rankOf(value) - 1) {
    Value input = create(shared.getInput());
    Operation *again = builder.clone(*shared);
    again->setOperand(0, input);
    views[again->getResult(0)] = {input, *stridesThrough(again, of(input).strides)};
    return operand.set(again->getResult(0));
  }

  auto attention = dyn_cast<AttentionOp>(op);
  if (!attention || value == attention.getFirstPosition()) {
    Value &known = copies[value];
    return operand.set(known = known ? known : create(value));
  }
  // Attention takes its dimensions in any order, so the copy may put the contiguous one last.
  Subscripts spec = Subscripts::parse(attention.getSpec());
  std::string &letters = spec.tensors[operand.getOperandNumber()];
  size_t dim = letters.find_first_of("de");
  auto order = llvm::to_vector(llvm::seq(rankOf(value)));
  std::rotate(order.begin() + dim, order.begin() + dim + 1, order.end());
  std::rotate(letters.begin() + dim, letters.begin() + dim + 1, letters.end());
  attention.setSpec(spec.str());
  auto shape = llvm::map_to_vector(order, [&](int64_t from) { return shapeOf(value)[from]; });
  auto moved =
      TransposeOp::create(builder, value.getLoc(), typeOf(value).clone(shape), value, order);
  View input = of(value);
  views[moved] = {input.base, *stridesThrough(moved, input.strides)};
  operand.set(create(moved));
}

} // namespace kerf
